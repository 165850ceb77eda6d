#pragma once

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include "workloads.hpp"

namespace kerndock::benchmark {

/// PoCL's CPU device, with one program built for it.
class Pocl {
 public:
  explicit Pocl(const std::string& source);

  std::string description() const;
  size_t threads() const;

  /// A call that runs the workload's kernel on the arrays, in place, and waits for it.
  std::function<void()> prepare(const Workload& workload, const Arrays& arrays) const;

 private:
  template <class Handle>
  using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

  Shared<cl_mem> wrap(std::span<float> array) const;

  cl_device_id device_ = nullptr;
  Shared<cl_context> context_;
  Shared<cl_command_queue> queue_;
  Shared<cl_program> program_;
};

}  // namespace kerndock::benchmark
