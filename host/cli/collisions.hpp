#pragma once

#include "cli/batches.hpp"

namespace kerndock::cli {

/// Refuses a command, before it runs anything, if a flag's file would replace any file that a job
/// uses or writes, or if one run would destroy a file of another. What a run would do to its own
/// files is left for that run to refuse.
void refuse_collisions(Session& session, const std::vector<Batch>& batches);

}  // namespace kerndock::cli
