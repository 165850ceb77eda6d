#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/dim3.hpp"
#include "core/kernel_info.hpp"
#include "platform/thread_pool.hpp"
#include "ptx/code/lanes.hpp"
#include "ptx/memory.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::ptx {

/// The limits of the emulated device, which are those of compute capability 8.0.
inline constexpr Dim3 max_block{1024, 1024, 64};
inline constexpr Dim3 max_grid{0x7fffffff, 65535, 65535};
inline constexpr size_t max_shared_bytes = size_t{163} * 1024;

struct Launch {
  Dim3 grid;
  Dim3 block;
  size_t dynamic_shared = 0;
  void* const* arguments = nullptr;  // one pointer to each parameter's bytes
  Sanitizer* sanitizer = nullptr;
  std::function<void(std::string_view)> print;  // takes printf's text, one call at a time
};

/// The kernels that a PTX text defines. It reads no instruction, so any target will do.
std::vector<KernelInfo> list_kernels(std::string_view text);

/// Translation units, linked. A kernel is decoded when it is first launched.
class Module {
 public:
  /// Copies the texts. The module's variables live in `memory`, which must outlast it.
  Module(std::span<const std::string_view> units, Memory& memory);
  ~Module();
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;

  std::vector<std::string> kernel_names() const;
  const KernelInfo& kernel(std::string_view mangled) const;

  /// A `__device__` or `__constant__` variable, by its mangled name.
  std::span<std::byte> symbol(std::string_view name);

  /// Returns when the kernel has ended. Several threads may launch at once.
  void launch(std::string_view kernel, const Launch& launch, platform::ThreadPool& pool);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kerndock::ptx
