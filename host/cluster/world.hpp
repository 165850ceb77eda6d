#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/shared_library.hpp"

namespace kerndock::cluster {

/// This process's membership of the ranks that MPI started. The command joins MPI, and its worker
/// does not, because a worker that replaced a crashed one could not join again.
///
/// The ranks talk in rounds, in which every rank takes part. A rank whose job has ended says so in
/// its next round, and that is how the others learn that they must stop waiting for its data.
class World {
 public:
  /// One string of bytes for each rank.
  using Parcels = std::vector<std::string>;

  /// Loads the adapter library from the file `adapter`, and joins MPI through it.
  explicit World(const std::filesystem::path& adapter);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  size_t rank() const { return rank_; }
  size_t size() const { return size_; }
  /// Returns this process's number among the ranks on the same machine.
  size_t local_rank() const { return local_rank_; }

  /// Sends each rank its parcel, and returns the parcel that each rank has sent. Returns nullopt
  /// once some rank has ended its job, which a rank does early only by failing.
  std::optional<Parcels> exchange(const Parcels& parcels);

  /// Ends this rank's job, and returns the reports of all ranks.
  Parcels end_job(const std::string& report);

 private:
  /// Takes part in one round. With null for `parcels`, this rank announces that its job has ended.
  std::optional<Parcels> round(const Parcels* parcels);
  /// Sends consecutive pieces of `sent` to the ranks, and puts their pieces into `received` in
  /// order.
  void exchange_bytes(const void* sent, const std::vector<int>& sent_sizes, void* received,
                      const std::vector<int>& received_sizes);

  std::optional<platform::SharedLibrary> library_;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  bool knows_of_end_ = false;
};

}  // namespace kerndock::cluster
