#include "ptx/isa/builtins.hpp"

#include <cstdio>

#include "ptx/isa/print_format.hpp"
#include "ptx/run/transfer.hpp"

namespace kerndock::ptx {
namespace {

/// One thread's view of a call.
struct Call {
  Block& block;
  const Instruction& instruction;
  uint32_t thread;

  uint64_t argument(size_t index) const {
    return block.registers.get(instruction.input(index), thread);
  }

  ReadMemory reader() const {
    return [this](uint64_t address, uint32_t bytes) {
      return read_one(block, instruction, thread, address, bytes);
    };
  }
};

uint64_t print(const Call& call) {
  if (call.argument(0) == 0) return UINT64_MAX;
  const auto [text, arguments] = format_print(call.reader(), call.argument(0), call.argument(1));
  Grid& grid = call.block.grid;
  const std::scoped_lock lock(grid.print_mutex);
  if (grid.launch.print) {
    grid.launch.print(text);
  } else {
    std::fwrite(text.data(), 1, text.size(), stderr);
  }
  return arguments;
}

uint64_t fail_assertion(const Call& call) {
  const auto text = [&](size_t index) { return read_text(call.reader(), call.argument(index)); };
  throw device_error("{}:{}: the assertion `{}` failed in {}, in {}", text(1), call.argument(2),
                     text(0), text(3), call.block.describe_thread(call.thread));
}

uint64_t allocate(const Call& call) { return call.block.grid.heap.allocate(call.argument(0)); }

uint64_t release(const Call& call) {
  const uint64_t address = call.argument(0);
  if (address != 0 && !call.block.grid.heap.release(address)) {
    throw call.block.fault(call.instruction, call.thread,
                           "free of a pointer that malloc did not give, or that is freed already");
  }
  call.block.regions.forget_global(address);
  return 0;
}

template <uint64_t (*Body)(const Call&)>
void for_each_thread(Block& block, const Instruction& instruction, const Lanes& lanes) {
  lanes.for_each([&](uint32_t thread) {
    block.registers.set(instruction.output(), thread, Body({block, instruction, thread}));
  });
}

constexpr Builtin builtins[] = {
    {"vprintf", 2, for_each_thread<print>},
    {"__assertfail", 5, for_each_thread<fail_assertion>},
    {"malloc", 1, for_each_thread<allocate>},
    {"__nv_aligned_device_malloc", 2, for_each_thread<allocate>},
    {"free", 1, for_each_thread<release>},
};

}  // namespace

const Builtin& find_builtin(Decoder& d, std::string_view name) {
  for (const Builtin& builtin : builtins) {
    if (builtin.name == name) return builtin;
  }
  if (name.starts_with("cuda") || name.starts_with("__cudaCDP")) {
    throw d.refusal(fmt::format("{} belongs to dynamic parallelism, which it leaves out", name));
  }
  throw d.error(fmt::format("the function {} is called, but no unit defines it", name));
}

}  // namespace kerndock::ptx
