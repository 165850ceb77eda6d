#include "engine/split/remote.hpp"

namespace kerndock::engine {
namespace {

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

std::string bytes_of(const Spread& value, Range elements) {
  std::string bytes(elements.size() * size_of(value.type().dtype), '\0');
  if (!bytes.empty()) value.read(elements.first, elements.size(), bytes.data());
  return bytes;
}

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

SourcePtr shared_view(std::string_view /*buffer*/, const std::shared_ptr<Source>& source) {
  const auto value = std::static_pointer_cast<Spread>(source);
  return value->owners.empty() ? SourcePtr(value) : std::make_shared<SharedView>(value);
}

}  // namespace kerndock::engine
