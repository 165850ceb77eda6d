#pragma once

#include <utility>

#include "cuda_api/api_call.hpp"

// The formats of texels, which arrays and textures share. Both functions refuse one that CUDA or
// emu does not have.
namespace kerndock::cuda_api {

ptx::TexelFormat texel_format(CUarray_format format, unsigned channels);

/// Returns the driver's format and the number of channels.
std::pair<CUarray_format, unsigned> driver_format(const cudaChannelFormatDesc& channels);

}  // namespace kerndock::cuda_api
