#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/handle.hpp"
#include "platform/pages.hpp"

namespace kerndock::platform {

/// A program to start, with its arguments and environment.
struct Command {
  std::filesystem::path program;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  // besides this process's own
};

/// How a program ended, and what it printed.
struct ProgramResult {
  bool succeeded = false;
  std::string output;  // standard output and standard error together
};

/// Runs a program to its end. Its arguments reach it as they are, whatever characters they hold.
ProgramResult run_program(const Command& command);

using Deadline = std::chrono::steady_clock::time_point;

/// Reads lines of text from a pipe.
class LineReader {
 public:
  explicit LineReader(Handle pipe = {}) : pipe_(std::move(pipe)) {}

  /// Returns the next line, or nullopt at the deadline or at the end of the pipe.
  std::optional<std::string> read(Deadline deadline = Deadline::max());
  bool ended() const { return ended_; }

 private:
  Handle pipe_;
  std::string unread_;
  bool ended_ = false;
};

/// The size of the shared memory in which a child process notes what it is doing.
inline constexpr size_t note_bytes = 4096;

/// A supervised process. It exchanges lines with its parent, and leaves notes that outlast it.
/// What it prints goes to standard error, and the terminal's Ctrl-C does not reach it.
class Child {
 public:
  explicit Child(const Command& command);
  /// Kills the child.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Sends a line, which must not be empty. If the child has gone, receive() will show that.
  void send(std::string_view line);

  /// Returns the child's next line, or nullopt at the deadline or once the child has ended.
  std::optional<std::string> receive(Deadline deadline);
  bool has_ended() const;

  /// Tells the child that no more lines will come, and gives it until the deadline to end.
  void finish(Deadline deadline);

  /// Kills the child and what it started, if they still run, and says how it ended:
  /// "crashed: segmentation fault (SIGSEGV)".
  std::string stop();

  /// Returns the text of the child's last leave_note(), even after the child has ended.
  std::string last_note() const;
  /// Erases the child's note. This may be called only while the child waits for a line.
  void clear_note() { note_[0] = std::byte{}; }
  int id() const { return id_; }

 private:
  int id_ = -1;
  Handle to_child_;
  LineReader from_child_;
  Handle lifeline_;  // once it is closed, the child dies
#ifdef _WIN32
  Handle process_;
#endif
  Pages note_;
  std::optional<std::string> ending_;
};

/// A Child's view of its parent.
class Parent {
 public:
  /// Connects to the parent. If the parent goes, this process calls `clean_up` and dies, whatever
  /// its threads are doing. Windows kills it outright, and the next TempFolder cleans up.
  explicit Parent(std::function<void()> clean_up);

  /// Returns the parent's next line, or nullopt once the parent has called finish().
  std::optional<std::string> receive();
  void send(std::string_view line);

  /// Notes what this process is doing. That costs only a copy into memory that the parent shares.
  void leave_note(std::string_view text);

 private:
  LineReader from_parent_;
  Handle to_parent_;
  Pages note_;
};

/// On Ctrl-C or a request to terminate, calls `clean_up` on another thread and then lets the signal
/// end the process. Call it before any other thread starts.
void on_interrupt(std::function<void()> clean_up);

}  // namespace kerndock::platform
