#pragma once

#include "api/launcher.hpp"

namespace kerndock::api {

/// One launch of an op some of whose tensors are host memory.
class Crossing {
 public:
  /// Plans the op for tensors of this many elements in a row.
  using PlanChunk = std::function<std::unique_ptr<engine::OpWork>(int64_t count)>;

  Crossing(Host& host, CallLauncher& launcher, const Arguments& arguments, engine::OpWork& plan);

  /// After the work on the Visit's stream. It is done when it returns.
  void run(const PlanChunk& plan_chunk);

 private:
  bool fits_one_ferry() const;
  bool can_go_in_chunks() const;
  void go_in_chunks(const PlanChunk& plan_chunk);
  void go_whole();
  /// With the cargo at `places`, and the device's own tensors taken from their element `first` on.
  void enqueue(engine::OpWork& plan, std::span<std::byte* const> places, size_t first = 0);

  Host& host_;
  CallLauncher& launcher_;
  const Arguments& arguments_;
  engine::OpWork& plan_;
  std::vector<Cargo> cargo_;
  std::vector<size_t> owners_;  // for each piece of cargo, the first argument that it is
};

}  // namespace kerndock::api
