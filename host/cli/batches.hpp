#pragma once

#include "cli/session.hpp"

namespace kerndock::cli {

/// The runs of one job with one set of swept values: a single run, or one for each file of --each.
using Batch = std::vector<engine::RunRequest>;

/// Expands the command line's jobs, --sweep and --each into the runs that it asks for.
std::vector<Batch> list_batches(const Session& session);

}  // namespace kerndock::cli
