#include "loader/toolkit.hpp"

#include <fmt/core.h>

#include "loader/search_path.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> candidate_roots() {
  std::vector<fs::path> roots;
  const auto add_root_of = [&](const fs::path& nvcc) {
    std::error_code ignored;
    roots.push_back(fs::canonical(nvcc, ignored).parent_path().parent_path());
  };
  if (const auto nvcc = platform::environment("CUDACXX")) add_root_of(*nvcc);
  for (const char* variable : {"CUDA_PATH", "CUDA_HOME"}) {
    if (const auto root = platform::environment(variable)) roots.emplace_back(*root);
  }
  if (const auto nvcc = platform::find_program("nvcc")) add_root_of(*nvcc);
  roots.push_back(installation_folder().parent_path() / "cuda");
  if (!platform::is_windows) roots.emplace_back("/usr/local/cuda");
  return roots;
}

std::optional<fs::path> first_existing(const fs::path& root, const std::vector<fs::path>& folders,
                                       const std::vector<std::string>& names) {
  for (const fs::path& folder : folders) {
    for (const std::string& name : names) {
      std::error_code ignored;
      if (fs::exists(root / folder / name, ignored)) return root / folder / name;
    }
  }
  return std::nullopt;
}

std::string nvrtc_name(int major) {
  return platform::is_windows ? fmt::format("nvrtc64_{}0_0.dll", major)
                              : fmt::format("libnvrtc.so.{}", major);
}

/// Whether a driver cannot run a toolkit's machine code. It runs that of its own major version, and
/// of earlier ones.
bool is_too_new(const Toolkit& toolkit, int driver_version) {
  return toolkit.nvrtc && toolkit.nvrtc->filename() == nvrtc_name(driver_version / 1000 + 1);
}

Toolkit tools_in(const fs::path& root) {
  if (platform::is_windows) {
    return {
        first_existing(root, {"bin"}, {"nvcc.exe"}),
        first_existing(root, {"bin/x64", "bin/x86_64", "bin"}, {nvrtc_name(13), nvrtc_name(12)})};
  }
  return {first_existing(root, {"bin"}, {"nvcc"}),
          first_existing(root, {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"},
                         {nvrtc_name(13), nvrtc_name(12), "libnvrtc.so"})};
}

}  // namespace

Toolkit find_toolkit(int driver_version) {
  std::optional<Toolkit> first;
  for (const fs::path& root : candidate_roots()) {
    if (root.empty()) continue;
    Toolkit toolkit = tools_in(root);
    if (!toolkit.nvcc && !toolkit.nvrtc) continue;
    const auto header = first_existing(
        root, {"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include"},
        {"cuda_runtime.h"});
    if (header) toolkit.include_dirs = {header->parent_path(), header->parent_path() / "cccl"};
    if (!is_too_new(toolkit, driver_version)) return toolkit;
    if (!first) first = std::move(toolkit);
  }
  return first.value_or(Toolkit());
}

}  // namespace kerndock::loader
