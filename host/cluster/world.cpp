#include "cluster/world.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <utility>

#include "cluster/adapter/mpi_adapter.h"
#include "core/error.hpp"

#define KERNDOCK_ADAPTER(function) \
  reinterpret_cast<decltype(&(function))>(library_->find(#function))

namespace kerndock::cluster {
namespace {

constexpr int ended = -1;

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
  library_->keep_forever();  // MPI's threads and exit handlers outlive it
}

std::optional<World::Parcels> World::round(const Parcels* parcels) {
  const auto exchange_bytes = KERNDOCK_ADAPTER(kerndock_mpi_exchange);
  std::string sent;
  std::vector<int> sent_sizes(size_, ended);
  for (int rank = 0; rank < size_ && parcels != nullptr; ++rank) {
    sent += (*parcels)[rank];
    sent_sizes[rank] = static_cast<int>((*parcels)[rank].size());
  }
  std::vector<int> sizes(size_);
  const std::vector<int> one_each(size_, sizeof(int));
  const std::vector<int> places = offsets_of(one_each);
  exchange_bytes(sent_sizes.data(), one_each.data(), places.data(), sizes.data(), one_each.data(),
                 places.data());
  if (std::ranges::count(sizes, ended) > 0) return std::nullopt;

  const std::vector<int> offsets = offsets_of(sizes);
  std::string received(offsets.back() + sizes.back(), '\0');
  exchange_bytes(sent.data(), sent_sizes.data(), offsets_of(sent_sizes).data(), received.data(),
                 sizes.data(), offsets.data());
  Parcels result;
  for (int rank = 0; rank < size_; ++rank)
    result.push_back(received.substr(offsets[rank], sizes[rank]));
  return result;
}

std::optional<World::Parcels> World::exchange(const Parcels& parcels) {
  if (knows_of_end_) return std::nullopt;
  const bool too_large = std::ranges::any_of(parcels, [&](const std::string& parcel) {
    return parcel.size() > static_cast<size_t>(INT_MAX / size_);
  });
  std::optional<Parcels> received = round(too_large ? nullptr : &parcels);
  knows_of_end_ = !received;
  if (too_large) throw device_error("a message between the ranks is over MPI's 2 GiB");
  return received;
}

World::Parcels World::end_job(const std::string& report) {
  if (!std::exchange(knows_of_end_, false)) round(nullptr);
  const Parcels reports(size_, report);
  return *round(&reports);
}

}  // namespace kerndock::cluster
