#pragma once

#include "engine/devices.hpp"
#include "engine/executor.hpp"

namespace kerndock::engine {

/// Runs a plan's steps in the way that its size allows: whole on one device, shared among several,
/// or streamed through them. Gives the executor, which holds the results.
std::unique_ptr<Executor> execute(const RunContext& context, Devices& devices,
                                  std::optional<size_t> memory_limit,
                                  const std::filesystem::path& scratch, const Sinks& sinks);

}  // namespace kerndock::engine
