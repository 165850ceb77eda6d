#pragma once

// Diverting a function of a loaded program or library, by writing a jump over its first bytes:
//
//     cudaMalloc:   movabs r11, <its Diversion>
//                   jmp    [r11]                  to the trampoline
//
// The trampoline saves the arguments, asks the Diversion's `select` which function to run, and
// jumps there with the arguments restored. That function returns straight to the first caller.
//
// The system's loader runs this code before it has set up the program, so none of it throws or
// needs the C++ library at run time. It works on x86-64 Linux alone.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kerndock::platform {

#if defined(__x86_64__) && defined(__linux__)
inline constexpr bool can_divert = true;
#else
inline constexpr bool can_divert = false;
#endif

struct Diversion;
using SelectFunction = void* (*)(Diversion * diversion);

/// Where the calls of one function go. The trampoline knows the order of the first two members.
struct Diversion {
  void (*trampoline)() = nullptr;
  SelectFunction select = nullptr;
  const char* name = nullptr;
  int version = 0;
  /// `select` may keep what it has looked up here.
  std::atomic<const void*> found = nullptr;
};

/// Makes a Diversion, with a copy of the name, that lasts for the life of the process.
Diversion* make_diversion(SelectFunction select, std::string_view name, int version);

/// Returns the address of a new function whose calls go through a Diversion, or null on failure.
void* make_entry_point(Diversion* diversion);

/// A program or library in this process.
struct LoadedFile {
  const char* path = nullptr;
  uintptr_t base = 0;
  const void* dynamic_section = nullptr;
};

/// The functions that a loaded file defines, with the local ones unless the file is stripped. There
/// are none if the file at its path is no longer the one that was loaded.
class FunctionTable {
 public:
  struct Function {
    std::string_view name;
    std::byte* address = nullptr;  // null for a symbol that is no function, or too short to divert
  };

  explicit FunctionTable(const LoadedFile& loaded);
  ~FunctionTable();  // NOLINT(performance-trivially-destructible): only on Windows
  FunctionTable(const FunctionTable&) = delete;
  FunctionTable& operator=(const FunctionTable&) = delete;

  size_t size() const { return count_; }
  Function operator[](size_t index) const;
  /// Returns the address of the function that has this name, or null.
  std::byte* find(std::string_view name) const;
  bool has_section(std::string_view name) const;

 private:
  std::string_view file_;
  std::string_view names_;
  const void* symbols_ = nullptr;
  size_t count_ = 0;
  uintptr_t base_ = 0;
};

/// Lets code be written to for as long as it lasts.
class WritableCode {
 public:
  /// `first` and `last` are the lowest and the highest function that may be diverted.
  WritableCode(std::byte* first, std::byte* last);
  ~WritableCode();  // NOLINT(performance-trivially-destructible): only on Windows
  WritableCode(const WritableCode&) = delete;
  WritableCode& operator=(const WritableCode&) = delete;

  /// Whether the system has allowed it.
  explicit operator bool() const { return bytes_ != 0; }

  void divert(std::byte* function, Diversion* diversion) const;
  /// Sends the calls of a function straight to another one.
  void redirect(std::byte* function, const std::byte* other) const;

 private:
  std::byte* start_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace kerndock::platform
