#pragma once

// Addresses and memory as separate things, for CUDA's virtual memory management.

#include <filesystem>

#include "platform/handle.hpp"
#include "platform/pages.hpp"

namespace kerndock::platform {

/// Reserves addresses with no memory behind them. Returns null if the system refuses.
Pages reserve_addresses(size_t bytes);

/// Makes zeroed memory that has no address yet. Returns no handle if the system refuses.
Handle make_unmapped_memory(size_t bytes);

/// Maps such memory at reserved addresses, and returns whether that worked. It may be mapped at
/// several places at once.
bool map_memory(const Handle& memory, std::byte* address, size_t bytes);

/// Makes mapped addresses merely reserved again.
void unmap_memory(std::byte* address, size_t bytes);

/// Returns the program or library whose code lies at an address, or an empty path.
std::filesystem::path file_of_code(const void* address);

/// Has every child that this process forks from now on call `function` first.
void call_in_forked_child(void (*function)());

/// Returns a number that differs between a forked child and its parent.
unsigned fork_generation();

}  // namespace kerndock::platform
