#pragma once

#include <string_view>

namespace kerndock::worker {

/// What the command is given, before its options, to become a worker.
inline constexpr std::string_view worker_flag = "--as-worker";

/// The worker's whole life: answers its supervisor until that has no more to ask.
void serve_supervisor(std::string_view options);

}  // namespace kerndock::worker
