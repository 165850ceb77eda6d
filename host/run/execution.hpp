#pragma once

#include "run/devices.hpp"
#include "run/executor.hpp"

namespace kerndock::run {

/// Runs a plan's steps in the way that its size allows: whole on one device, shared among several,
/// or streamed through them. Returns the executor, which holds the results.
std::unique_ptr<Executor> execute(const RunContext& context, Devices& devices,
                                  std::optional<size_t> memory_limit,
                                  const std::filesystem::path& scratch, const Sinks& sinks);

/// Returns a function that gives a buffer's final value when each op's host reference runs in place
/// of its kernels. The function's first call runs the plan's reference steps, and later calls reuse
/// that run.
std::function<SourcePtr(const std::string& buffer)> reference_results(const plan::Plan& plan,
                                                                      platform::ThreadPool& pool,
                                                                      const Observer& observer);

}  // namespace kerndock::run
