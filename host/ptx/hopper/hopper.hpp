#pragma once

// This folder has the larger instruction families that are new in sm_90: clusters, bulk copies with
// tensor maps, and the products of warpgroups. This header declares the parts that other folders
// call, because an opcode such as `cp` or `barrier` has its rule there.

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// Returns the value of a special register such as `%cluster_ctarank`, if one has that name.
std::optional<Operand> cluster_register(Decoder& d, std::string_view name);

/// These two decode the rest of `barrier.cluster`, and of `cp.async.bulk` or
/// `cp.reduce.async.bulk`.
void decode_cluster_barrier(Decoder& d);
void decode_bulk_copy(Decoder& d);

}  // namespace kerndock::ptx
