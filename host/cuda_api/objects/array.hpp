#pragma once

#include <cuda.h>

#include "cuda_api/objects/handles.hpp"
#include "device/stream.hpp"
#include "ptx/texture.hpp"

namespace kerndock::cuda_api {

/// A cudaArray. Its texels lie in rows, with no padding and no tiling.
struct Array final : Object {
  /// As the program gave it, with 0 for an axis that the array does not have.
  CUDA_ARRAY3D_DESCRIPTOR description{.Format = CU_AD_FORMAT_FLOAT};
  ptx::TexelFormat format;
  ptx::Image image;
  device::Memory storage;
};

/// A cudaMipmappedArray.
struct MipmappedArray final : Object {
  std::vector<std::shared_ptr<Array>> levels;
};

/// The bytes of the structs that a texture or surface object was made from.
struct TextureDescriptions {
  bool is_from_driver = false;
  std::string resource;
  std::string sampling;  // empty for a surface
};

}  // namespace kerndock::cuda_api
