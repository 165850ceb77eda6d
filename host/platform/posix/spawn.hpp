#pragma once

#include <utility>
#include <vector>

#include "platform/pipe.hpp"
#include "platform/process.hpp"

namespace kerndock::platform {

/// Moves a descriptor above those that a child is given, so that handing one over cannot overwrite
/// another.
Handle out_of_the_way(Handle handle);

/// Starts a process in which each pair's first descriptor has the number of its second. It has no
/// standard input unless the pair (0, 0) passes that on. Spawned, never forked: a fork of a process
/// that uses CUDA is of no use.
int spawn(const Command& command, const std::vector<std::pair<int, int>>& descriptors,
          bool own_group);

}  // namespace kerndock::platform
