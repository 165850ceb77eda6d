#pragma once

#include "run/step_stream.hpp"

// What is wrong with a run, where no single step could tell.
namespace kerndock::run {

/// A fault on a GPU shows in whatever any stream does next. If `error` is of that kind, gives one
/// that names the steps which were under way.
std::optional<Error> blame_fault(const Error& error, std::span<StepStream* const> step_streams,
                                 const plan::Plan& plan);

/// Adds a finding for each result with an element that no step wrote. All ranks call it alike.
void find_unwritten(const RunContext& context, const steps::Buffers& buffers);

}  // namespace kerndock::run
