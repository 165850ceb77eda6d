#pragma once

#include "cli/session.hpp"

namespace kerndock::cli {

/// Runs a job on all of MPI's ranks, and gives each the same report.
Json run_on_ranks(Session& session, const engine::RunRequest& request);

}  // namespace kerndock::cli
