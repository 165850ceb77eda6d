#include "cluster/world.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <ranges>

#include "cluster/adapter/mpi_adapter.h"
#include "core/error.hpp"

#define KERNDOCK_ADAPTER(function) \
  reinterpret_cast<decltype(&(function))>(library_->find(#function))

namespace kerndock::cluster {
namespace {

/// In place of a parcel's size, this says that the sender has ended its job.
constexpr size_t ended = SIZE_MAX;
constexpr size_t most_bytes_at_once = size_t{16} << 20;

/// What each rank tells every other rank before their parcels travel.
struct Announcement {
  size_t size = ended;
  /// The size of the sender's longest parcel, from which all ranks get the same number of slices.
  size_t longest = 0;
};

std::vector<int> offsets_of(const std::vector<int>& sizes) {
  std::vector<int> offsets(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  return offsets;
}

}  // namespace

World::World(const std::filesystem::path& adapter) {
  if (!exists(adapter)) {
    throw device_error(
        "--mpi: this Kerndock was built without MPI; install it (libopenmpi-dev) and build again");
  }
  at("--mpi: " + adapter.string(), [&] { library_.emplace(adapter); });
  KERNDOCK_ADAPTER(kerndock_mpi_start)(&rank_, &size_, &local_rank_);
}

World::~World() {
  KERNDOCK_ADAPTER(kerndock_mpi_finish)();
  // The library stays loaded, because MPI's threads and exit handlers outlive this object.
  library_->keep_forever();
}

void World::exchange_bytes(const void* sent, const std::vector<int>& sent_sizes, void* received,
                           const std::vector<int>& received_sizes) {
  KERNDOCK_ADAPTER(kerndock_mpi_exchange)(sent, sent_sizes.data(), offsets_of(sent_sizes).data(),
                                          received, received_sizes.data(),
                                          offsets_of(received_sizes).data());
}

std::optional<World::Parcels> World::round(const Parcels* parcels) {
  std::vector<Announcement> told(size_);
  if (parcels != nullptr) {
    const size_t longest = std::ranges::max(*parcels | std::views::transform(&std::string::size));
    for (int rank = 0; rank < size_; ++rank) told[rank] = {(*parcels)[rank].size(), longest};
  }
  std::vector<Announcement> heard(size_);
  const std::vector<int> one_each(size_, sizeof(Announcement));
  exchange_bytes(told.data(), one_each, heard.data(), one_each);
  if (std::ranges::count(heard, ended, &Announcement::size) > 0) return std::nullopt;

  // MPI counts bytes in an int, so parcels go a slice at a time.
  const size_t slice = most_bytes_at_once / size_;
  const size_t longest = std::ranges::max(heard, {}, &Announcement::longest).longest;
  Parcels result(size_);
  for (size_t done = 0; done < longest; done += slice) {
    const auto next_of = [&](size_t size) {
      return static_cast<int>(std::min(slice, size - std::min(done, size)));
    };
    std::string sent;
    std::vector<int> sent_sizes(size_);
    std::vector<int> sizes(size_);
    for (int rank = 0; rank < size_; ++rank) {
      sent_sizes[rank] = next_of(told[rank].size);
      sizes[rank] = next_of(heard[rank].size);
      if (sent_sizes[rank] > 0) sent.append((*parcels)[rank], done, sent_sizes[rank]);
    }
    const std::vector<int> offsets = offsets_of(sizes);
    std::string received(offsets.back() + sizes.back(), '\0');
    exchange_bytes(sent.data(), sent_sizes, received.data(), sizes);
    for (int rank = 0; rank < size_; ++rank)
      result[rank].append(received, offsets[rank], sizes[rank]);
  }
  return result;
}

std::optional<World::Parcels> World::exchange(const Parcels& parcels) {
  if (knows_of_end_) return std::nullopt;
  std::optional<Parcels> received = round(&parcels);
  knows_of_end_ = !received;
  return received;
}

World::Parcels World::end_job(const std::string& report) {
  if (!knows_of_end_) round(nullptr);
  knows_of_end_ = false;
  const Parcels reports(size_, report);
  return *round(&reports);
}

}  // namespace kerndock::cluster
