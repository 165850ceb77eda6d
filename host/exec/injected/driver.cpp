// The stand-in for libcuda.so.1. It has every symbol that the toolkit's headers know, so that any
// program links, and each is a jump through a platform::Diversion.

#include "exec/injected/gateway.hpp"

/// The assembler's data refer to the function by this name.
extern "C" [[gnu::used]] void* kerndock_select_for_driver(
    kerndock::platform::Diversion* diversion) {
  return kerndock::exec::select_in_emulator(diversion);
}

static_assert(sizeof(kerndock::platform::Diversion) == 40, "the assembler lays out five words");

asm(R"(
.macro driver_entry symbol
  .pushsection .rodata
1: .asciz "\symbol"
  .popsection
  .pushsection .data
  .balign 8
2: .quad diversion_trampoline, kerndock_select_for_driver, 1b, 0, 0
  .popsection
  .pushsection .text
  .globl \symbol
  .type \symbol, @function
\symbol:
  lea 2b(%rip), %r11
  jmp *(%r11)
  .size \symbol, . - \symbol
  .popsection
.endm
)");

#define KERNDOCK_DRIVER_FUNCTION(name, version, symbol) \
  asm("driver_entry " #symbol "\ndriver_entry " #symbol "_ptsz\ndriver_entry " #symbol "_ptds");
#include "driver_functions.inc"
