#pragma once

#include <cuda.h>

#include <map>
#include <optional>

#include "cuda_api/objects/memory.hpp"
#include "ptx/module.hpp"

namespace kerndock::cuda_api {

class Session;
struct Library;

/// A kernel of a library, in any context. One handle serves as its CUfunction and its CUkernel.
struct Kernel final : Object {
  std::weak_ptr<Library> library;
  std::string name;

  /// What cudaFuncSetAttribute has set, by the GPU's number and the CUfunction_attribute.
  std::map<std::pair<int, int>, int> attributes;

  /// The launch that the driver's oldest functions build up, for cuLaunchGrid.
  struct PreparedLaunch {
    Dim3 block;
    size_t shared = 0;
    std::vector<std::byte> arguments;
  };
  PreparedLaunch prepared;
};

/// Code that a program has loaded or that nvcc's code has registered. One handle serves as its
/// CUmodule and its CUlibrary. Each context gets an instance, with variables of its own.
struct Library final : Object, std::enable_shared_from_this<Library> {
  /// Returns the context's instance, and loads it the first time.
  const std::shared_ptr<ptx::Module>& instance(Session& session, const Context& context);
  /// Returns any instance, for questions that are the same for all.
  ptx::Module& any_instance(Session& session);
  /// Returns the kernel of this name, whether or not the code has one.
  const std::shared_ptr<Kernel>& kernel(const std::string& name);

  /// The file that registered the code, for messages. It is empty if the program loaded the code.
  std::string origin;
  /// What nvcc's code has registered. It is not read until a kernel or a variable is needed.
  const void* fatbin_wrapper = nullptr;
  /// The image that the program has loaded, until the first instance is made from it.
  std::string image;

  std::shared_ptr<ptx::Module> original;
  bool is_original_taken = false;
  std::map<const Context*, std::shared_ptr<ptx::Module>> instances;
  std::map<std::string, std::shared_ptr<Kernel>> kernels;
  /// The pointers through which host code reaches `__managed__` variables, with their names.
  std::vector<std::pair<void**, std::string>> managed_pointers;
  std::vector<BlockPtr> managed_blocks;
};

/// Copies the image that starts at `start`: PTX, a cubin, a fatbin, or nvcc's wrapper of fatbins.
std::string copy_image(const void* start);

/// Returns the PTX of an image, or fails with the cause and the remedy.
std::vector<std::string> ptx_of(std::string_view image, int capability, const std::string& origin);

/// Returns a variable's memory, or fails with `missing`.
std::span<std::byte> variable_of(Session& session, Library& library, const Context& context,
                                 const std::string& name, cudaError_t missing);

/// Removes a library with its kernels and variables. A pending launch keeps its own code alive.
void unload(Session& session, Library& library);

}  // namespace kerndock::cuda_api
