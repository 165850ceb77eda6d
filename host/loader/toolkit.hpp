#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace kerndock::loader {

/// The CUDA toolkit, which only source modules need.
struct Toolkit {
  std::optional<std::filesystem::path> nvcc;
  std::optional<std::filesystem::path> nvrtc;
  std::vector<std::filesystem::path> include_dirs;
};

/// Finds the first toolkit among CUDACXX, CUDA_PATH, CUDA_HOME, nvcc on PATH, one that `./dev` put
/// in the build folder, and /usr/local/cuda. Given a driver's version, such as 12040, it passes
/// over toolkits whose code that driver cannot run, unless there is no other.
Toolkit find_toolkit(int driver_version = 0);

}  // namespace kerndock::loader
