#pragma once

#include "loader/op_call.hpp"
#include "store/tunings.hpp"

// What tuning means for one call of an op, be it a job's step or an application's.
namespace kerndock::launch {

/// The names under which a Config has a block of one axis, or of two. 0 leaves it to the op.
inline constexpr const char* block_name = "block";
inline constexpr const char* block_x_name = "block_x";
inline constexpr const char* block_y_name = "block_y";

/// Takes from `config` those of the op's tunables, and the block, that `launch` leaves open.
void apply_config(const Config& config, const loader::Op& op, loader::LaunchRequest& launch);

/// A digest of the plugin's file; empty for a plugin that is built in.
std::string build_of(const loader::Plugin& plugin);

std::string device_key(const device::Info& device);

/// `call` is as it was asked for, with no Config applied. Integer parameters count as its size.
store::TuningKey tuning_key(const loader::OpCall& call, const device::Info& device);

/// The best that `kerndock tune` has stored for such a call.
std::optional<Config> stored_config(const loader::OpCall& call, const device::Info& device,
                                    const Observer& observer);

}  // namespace kerndock::launch
