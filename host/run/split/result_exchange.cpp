#include "run/split/result_exchange.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "core/round_up.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {
namespace {

/// An output file that several ranks write at once, each through its own machine's cache. No two
/// ranks may touch the same page, so each writes only the whole blocks among its elements.
struct SharedFile {
  /// The file's path as the user knows it.
  std::filesystem::path path;
  /// The name under which the file is written. It is random, so a rank that finds it has found the
  /// same file.
  std::filesystem::path temporary_name;
  size_t header_bytes = 0;

  /// Returns the elements that `rank` is to write.
  Range blocks_of(const ShardedValue& value, size_t rank) const;

  /// Writes `elements` and flushes them to the file's server. Returns false if this rank cannot
  /// open the file.
  bool write(const ShardedValue& value, Range elements, platform::ThreadPool& pool) const;
};

/// The largest page that a file system caches as one.
constexpr size_t shared_block_bytes = size_t{2} << 20;

Range SharedFile::blocks_of(const ShardedValue& value, size_t rank) const {
  const size_t element = size_of(value.type().dtype);
  const Range bytes = value.owners[rank].within({0, value.type().size()}).times(element);
  const size_t first = round_up(header_bytes + bytes.first, shared_block_bytes);
  const size_t end = (header_bytes + bytes.end) / shared_block_bytes * shared_block_bytes;
  if (first >= end || header_bytes % element != 0) return {};
  return {(first - header_bytes) / element, (end - header_bytes) / element};
}

bool SharedFile::write(const ShardedValue& value, Range elements,
                       platform::ThreadPool& pool) const {
  std::fstream file(temporary_name, std::ios::in | std::ios::out | std::ios::binary);
  if (!file) return false;
  const auto check = [&] {
    if (file) return;
    throw input_error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  };
  const size_t element = size_of(value.type().dtype);
  std::mutex mutex;
  pool.for_ranges(elements.size(), piece_bytes / element, [&](size_t done, size_t count) {
    const auto piece = std::make_unique_for_overwrite<char[]>(count * element);
    value.read(elements.first + done, count, piece.get());
    const std::scoped_lock lock(mutex);
    // The thread that saw the file fail reports the reason.
    if (!file) return;
    file.seekp(static_cast<std::streamoff>(header_bytes + (elements.first + done) * element));
    file.write(piece.get(), static_cast<std::streamsize>(count * element));
    check();
  });
  file.close();
  check();
  return true;
}

}  // namespace

/// Rank 0's view of a value that several ranks hold. A read asks the others for their elements.
class ResultExchange::View final : public Source {
 public:
  View(ResultExchange& results, std::string buffer, ShardedValuePtr value)
      : Source(value->type()),
        results_(results),
        buffer_(std::move(buffer)),
        value_(std::move(value)) {}

  void read(size_t first, size_t count, void* to) const override {
    const size_t element = size_of(type().dtype);
    for (size_t done = 0; done < count; done += most_bytes_a_round / element) {
      const size_t end = std::min(count, done + most_bytes_a_round / element);
      read({first + done, first + end}, static_cast<char*>(to) + done * element);
    }
  }

  bool write_together(platform::OutputFile& file, const formats::WriteOptions& options,
                      platform::ThreadPool& pool) const {
    const Cluster& cluster = results_.cluster_;
    const auto header = formats::plain_header(file.path(), type(), options);
    if (!header) return false;
    SharedFile shared{file.path(), {}, header->size()};
    // A file in which rank 1 has no whole block is too small to gain.
    if (shared.blocks_of(*value_, 1).size() == 0) return false;
    std::byte* elements = formats::map_elements(file, type(), options);
    shared.temporary_name = file.temporary_name();
    // Reserving the space may have left zeros in this machine's cache. They must reach the server
    // before the other ranks write.
    shared.write(*value_, {}, pool);

    const size_t element = size_of(type().dtype);
    const auto fill = [&](Range range) {
      pool.for_ranges(range.size(), piece_bytes / element, [&](size_t done, size_t count) {
        std::byte* place = elements + (range.first + done) * element;
        platform::OutputFile::prefault({place, count * element});
        read(range.first + done, count, place);
      });
    };
    ask("write", shared.path, shared.temporary_name, shared.header_bytes);
    fill(value_->owners[0]);
    const Cluster::Parcels answers = await_answers();
    size_t filled = value_->owners[0].end;
    for (size_t rank = 1; rank < cluster.size; ++rank) {
      const Range written = answers[rank].empty() ? Range{} : shared.blocks_of(*value_, rank);
      if (written.size() > 0) fill({std::exchange(filled, written.end), written.first});
    }
    fill({filled, type().size()});
    return true;
  }

 private:
  template <class... Details>
  void ask(std::string_view verb, const Details&... details) const {
    std::ostringstream words;
    words << verb << ' ' << std::quoted(buffer_);
    ((words << ' ' << details), ...);
    results_.cluster_.gather(words.str());
  }

  Cluster::Parcels await_answers() const {
    return results_.cluster_.exchange(Cluster::Parcels(results_.cluster_.size));
  }

  void read(Range wanted, char* to) const {
    const Cluster& cluster = results_.cluster_;
    const auto place = [&](size_t rank) {
      return to +
             (value_->owners[rank].within(wanted).first - wanted.first) * size_of(type().dtype);
    };
    const Range mine = value_->owners[0].within(wanted);
    if (mine.size() > 0) value_->read(mine.first, mine.size(), place(0));
    if (mine.size() == wanted.size()) return;
    std::unique_lock lock(results_.mutex_);
    ask("read", wanted.first, wanted.end);
    const Cluster::Parcels parcels = await_answers();
    lock.unlock();
    for (size_t rank = 1; rank < cluster.size; ++rank) {
      if (!parcels[rank].empty()) std::ranges::copy(parcels[rank], place(rank));
    }
  }

  ResultExchange& results_;
  std::string buffer_;
  ShardedValuePtr value_;
};

void ResultExchange::take_over(steps::Buffers& buffers) {
  buffers.set_sharded_view(
      [this](std::string_view name, const std::shared_ptr<Source>& source) -> SourcePtr {
        const auto value = std::static_pointer_cast<ShardedValue>(source);
        if (value->owners.empty()) return value;
        return std::make_shared<View>(*this, std::string(name), value);
      });
}

bool ResultExchange::write_together(platform::OutputFile& file, const Source& source,
                                    const formats::WriteOptions& options,
                                    platform::ThreadPool& pool) {
  const auto* view = dynamic_cast<const View*>(&source);
  return view != nullptr && view->write_together(file, options, pool);
}

void ResultExchange::lend(const steps::Buffers& buffers, platform::ThreadPool& pool) const {
  while (true) {
    const std::string request = cluster_.gather({})[0];
    if (request.empty()) break;
    std::istringstream words(request);
    std::string verb;
    std::string buffer;
    words >> verb >> std::quoted(buffer);
    const ShardedValue& value = *sharded_value_of(buffers.get(buffer, {}));
    Cluster::Parcels answers(cluster_.size);
    if (verb == "read") {
      Range wanted;
      words >> wanted.first >> wanted.end;
      answers[0] = bytes_of(value, value.owners[cluster_.rank].within(wanted));
    } else {
      SharedFile file;
      words >> file.path >> file.temporary_name >> file.header_bytes;
      if (file.write(value, file.blocks_of(value, cluster_.rank), pool)) answers[0] = "written";
    }
    cluster_.exchange(std::move(answers));
  }
}

}  // namespace kerndock::run
