#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/shared_library.hpp"

namespace kerndock::cluster {

/// This process among those that MPI started. Only the command joins; a worker could not rejoin
/// after it was replaced.
class World {
 public:
  using Parcels = std::vector<std::string>;

  explicit World(const std::filesystem::path& adapter);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  size_t rank() const { return rank_; }
  size_t size() const { return size_; }
  size_t local_rank() const { return local_rank_; }

  /// Nothing once some rank has ended its job, which it does early only by failing.
  std::optional<Parcels> exchange(const Parcels& parcels);

  /// Ends this rank's job, and gives every rank's report.
  Parcels end_job(const std::string& report);

 private:
  /// With no parcels, this rank says that it has ended.
  std::optional<Parcels> round(const Parcels* parcels);
  /// Sends each rank the next of `sent`'s bytes, and puts what each sends one after another.
  void exchange_bytes(const void* sent, const std::vector<int>& sent_sizes, void* received,
                      const std::vector<int>& received_sizes);

  std::optional<platform::SharedLibrary> library_;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  bool knows_of_end_ = false;
};

}  // namespace kerndock::cluster
