#include "engine/split/remote.hpp"

#include <sstream>

namespace kerndock::engine {
namespace {

/// Keeps a round's parcels within what MPI can count.
constexpr size_t most_bytes_a_round = size_t{256} << 20;

std::string bytes_of(const Spread& value, Range elements) {
  std::string bytes(elements.size() * size_of(value.type().dtype), '\0');
  if (!bytes.empty()) value.read(elements.first, elements.size(), bytes.data());
  return bytes;
}

class SharedView final : public Source {
 public:
  explicit SharedView(SpreadPtr value) : Source(value->type()), value_(std::move(value)) {}

  void read(size_t first, size_t count, void* to) const override {
    borrow(*value_, [&](size_t) { return Range{first, first + count}; }, [] {});
    value_->read(first, count, to);
  }

 private:
  SpreadPtr value_;
};

}  // namespace

void borrow(Spread& value, const std::function<Range(size_t)>& need,
            const std::function<void()>& settle) {
  if (value.owners.empty()) return;
  const Cluster& cluster = *value.cluster;
  value.last_borrowed.resize(cluster.size);
  std::vector<Range> lacking(cluster.size);
  size_t longest = 0;
  for (size_t rank = 0; rank < cluster.size; ++rank) {
    const Range wanted = need(rank);
    if (value.owners[rank].contains(wanted) || value.last_borrowed[rank].contains(wanted)) continue;
    value.last_borrowed[rank] = lacking[rank] = wanted;
    for (size_t owner = 0; owner < cluster.size; ++owner) {
      if (owner != rank) longest = std::max(longest, value.owners[owner].within(wanted).size());
    }
  }
  if (longest == 0) return;

  settle();
  const size_t round = most_bytes_a_round / cluster.size / size_of(value.type().dtype);
  for (size_t done = 0; done < longest; done += round) {
    const auto portion = [&](size_t from, size_t to) {
      const Range all = from == to ? Range{} : value.owners[from].within(lacking[to]);
      return all.within({all.first + done, all.first + done + round});
    };
    Cluster::Parcels parcels;
    for (size_t rank = 0; rank < cluster.size; ++rank)
      parcels.push_back(bytes_of(value, portion(cluster.rank, rank)));
    parcels = cluster.exchange(std::move(parcels));
    for (size_t rank = 0; rank < cluster.size; ++rank) {
      if (!parcels[rank].empty())
        value.borrowed.emplace_back(portion(rank, cluster.rank), std::move(parcels[rank]));
    }
  }
}

SourcePtr shared_view(const SpreadPtr& value) {
  return value->owners.empty() ? SourcePtr(value) : std::make_shared<SharedView>(value);
}

class ResultExchange::View final : public Source {
 public:
  View(ResultExchange& results, std::string buffer, SpreadPtr value)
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

 private:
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
    cluster.gather(fmt::format("{} {} {}", wanted.first, wanted.end, buffer_));
    const Cluster::Parcels parcels = cluster.exchange(Cluster::Parcels(cluster.size));
    lock.unlock();
    for (size_t rank = 1; rank < cluster.size; ++rank) {
      if (!parcels[rank].empty()) std::ranges::copy(parcels[rank], place(rank));
    }
  }

  ResultExchange& results_;
  std::string buffer_;
  SpreadPtr value_;
};

SourcePtr ResultExchange::view(const std::string& buffer, const SpreadPtr& value) {
  return value->owners.empty() ? SourcePtr(value) : std::make_shared<View>(*this, buffer, value);
}

void ResultExchange::lend(const Buffers& buffers) const {
  for (std::string request; !(request = cluster_.gather({})[0]).empty();) {
    std::istringstream words(request);
    Range wanted;
    words >> wanted.first >> wanted.end;
    const Spread& value =
        *buffers.get(request.substr(static_cast<size_t>(words.tellg()) + 1), {}).spread;
    Cluster::Parcels parcels(cluster_.size);
    parcels[0] = bytes_of(value, value.owners[cluster_.rank].within(wanted));
    cluster_.exchange(std::move(parcels));
  }
}

}  // namespace kerndock::engine
