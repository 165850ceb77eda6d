#pragma once

#include <memory>
#include <string>

#include "harness/case.hpp"

namespace kerndock::differential {

/// The first GPU, through the driver alone: the oracle shares no code with what it judges.
class Gpu {
 public:
  /// Throws an Error that says why, if no GPU can run compute_80 PTX.
  Gpu();
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  /// "NVIDIA H200, sm_90, CUDA driver API 13.0"
  std::string description() const;

  /// Code for sm_90a runs on that architecture alone.
  bool can_run(const Case& test) const;

  /// The defined part of the results. After a fault, every later run in this process fails too.
  Table run(const Case& test);

 private:
  struct Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace kerndock::differential
