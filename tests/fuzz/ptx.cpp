#include <array>
#include <cstring>
#include <unordered_map>

#include "core/error.hpp"
#include "fuzz/targets.hpp"
#include "ptx/decode/program_builder.hpp"
#include "ptx/run/cluster.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::fuzz {
namespace {

constexpr std::array<Dim3, 3> block_shapes{{{40}, {64}, {8, 4, 2}}};

/// Ends a program after 1,000 instructions, since a kernel may loop for ever.
class InstructionLimit {
 public:
  explicit InstructionLimit(ptx::Program& program) {
    running = this;
    for (ptx::DecodedFunction& code : program.functions) {
      for (ptx::Instruction& instruction : code.instructions) {
        handlers_[&instruction] = std::exchange(instruction.handler, count_and_run);
      }
    }
  }
  ~InstructionLimit() { running = nullptr; }
  InstructionLimit(const InstructionLimit&) = delete;
  InstructionLimit& operator=(const InstructionLimit&) = delete;

 private:
  static void count_and_run(ptx::Block& block, const ptx::Instruction& instruction,
                            const ptx::LaneSet& lanes) {
    if (--running->left_ == 0) throw device_error("the kernel runs too long");
    const ptx::Handler handler = running->handlers_.at(&instruction);
    handler(block, instruction, lanes);
  }

  static inline InstructionLimit* running = nullptr;
  std::unordered_map<const ptx::Instruction*, ptx::Handler> handlers_;
  int left_ = 1000;
};

/// A parameter of 8 bytes points to a buffer of its own, and any other starts with a small number.
std::vector<ptx::WarpStorage> arguments_for(const ptx::Program& program, ptx::Memory& memory,
                                            ptx::Sanitizer& sanitizer) {
  std::vector<ptx::WarpStorage> arguments(program.parameter_bytes / sizeof(ptx::WarpStorage) + 1);
  for (const auto [offset, bytes] : program.kernel().parameters) {
    uint64_t value = 40;
    if (bytes == sizeof(void*)) {
      auto* words = reinterpret_cast<uint32_t*>(memory.allocate(64 << 10));
      for (uint32_t i = 1; i < 256; ++i) words[i] = i * 2654435761U >> i % 32;
      sanitizer.mark_undefined(&words[50], 1001);
      value = reinterpret_cast<uintptr_t>(words);
    }
    std::memcpy(reinterpret_cast<std::byte*>(arguments.data()) + offset, &value,
                std::min<size_t>(bytes, sizeof value));
  }
  return arguments;
}

/// Each of two blocks gets one turn. `choice` picks their shape, and whether to sanitize.
void run_kernel(ptx::Program program, ptx::Memory& memory, size_t choice) {
  const InstructionLimit limit(program);
  ptx::Sanitizer sanitizer(memory);
  ptx::Heap heap(memory);
  const ptx::Launch launch{{2},        block_shapes.at(choice % 3), 1024, nullptr, nullptr, {},
                           [](auto) {}};
  ptx::ChildWork children{[](uint64_t /*address*/) { return nullptr; }};
  ptx::Grid grid{program, launch,   memory,
                 heap,    children, arguments_for(program, memory, sanitizer)};
  ptx::LaunchSanitizer observer(sanitizer.state(), grid);
  if (choice % 2 == 0) grid.observer = &observer;
  ptx::Cluster cluster(grid);
  for (uint32_t block = 0; block < launch.grid.x; ++block) {
    cluster.start(block);
    if (cluster.run() != ptx::BlockStatus::finished) return;
  }
}

}  // namespace

void fuzz_ptx(std::string_view bytes) {
  ptx::Memory memory;
  const ptx::Linker linker({&bytes, 1});
  const ptx::Globals globals(linker, memory);
  for (const ptx::Symbol& symbol : linker.definitions()) {
    if (symbol.function == nullptr || !symbol.function->is_kernel) continue;
    const ptx::Reach reach = ptx::reach_of(linker, symbol);
    // A launch would refuse such a kernel before it is decoded.
    if (reach.static_shared() > ptx::max_shared_bytes(ptx::newest_capability)) continue;
    run_kernel(ptx::build_program(linker, globals, symbol, reach, ptx::ProgramForm::plain), memory,
               bytes.size());
  }
}

}  // namespace kerndock::fuzz
