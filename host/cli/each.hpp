#pragma once

#include "cli/session.hpp"

namespace kerndock::cli {

/// The request once for each file that `--each NAME=GLOB` matches, in the order of their names.
std::vector<engine::RunRequest> for_each_file(const Session& session,
                                              const engine::RunRequest& request);

/// Runs them side by side in one worker, and shows the reports in order. What a batch does not
/// finish, because one of its runs crashed or hung, is run alone, so that a file costs only itself.
void run_together(Session& session, const std::vector<engine::RunRequest>& requests,
                  const std::function<void(Json)>& show);

}  // namespace kerndock::cli
