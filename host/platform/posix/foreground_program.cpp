#include "platform/foreground_program.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "core/error.hpp"
#include "platform/posix/spawn.hpp"
#include "platform/system.hpp"

namespace kerndock::platform {
namespace {

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&signals, number);
  return signals;
}

/// Returns the processes whose parent is this one.
std::vector<int> own_children() {
  std::vector<int> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    std::string status;
    std::getline(std::ifstream(entry.path() / "stat"), status);
    // The line is "NUMBER (NAME) STATE PARENT ...", and the name may hold anything.
    const size_t parent = status.rfind(')') + sizeof ") S " - 1;
    if (status.size() > parent && std::strtol(&status[parent], nullptr, 10) == getpid()) {
      children.push_back(static_cast<int>(std::strtol(status.c_str(), nullptr, 10)));
    }
  }
  return children;
}

}  // namespace

ForegroundProgram::ForegroundProgram(const Command& command) {
  const std::string name = command.program.string();
  const std::optional<std::filesystem::path> file =
      command.program.has_parent_path() ? command.program : find_program(name);
  if (!file) {
    throw input_error(
        "there is no program \"{}\" on the PATH{}", name,
        std::filesystem::exists(name) ? "; for the one in this folder, give ./" + name : "");
  }
  // A process whose parent ends then becomes a child of this one, and so can still be found.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  try {
    id_ = spawn({*file, command.arguments, command.environment}, {{STDIN_FILENO, STDIN_FILENO}},
                false);
  } catch (const Error& error) {
    throw input_error("{}", error.what());
  }
}

std::optional<int> ForegroundProgram::wait(std::chrono::milliseconds longest) {
  const sigset_t signals = awaited_signals();
  const timespec limit{longest.count() / 1000, longest.count() % 1000 * 1'000'000};
  siginfo_t arrived{};
  const int number = sigtimedwait(&signals, &arrived, &limit);
  // What the terminal sends has reached the program too.
  if (number > 0 && number != SIGCHLD && arrived.si_code != SI_KERNEL) kill(id_, number);
  for (;;) {
    int status = 0;
    const int ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) return std::nullopt;
    if (ended == id_) return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
}

void ForegroundProgram::kill_with_descendants() {
  kill(id_, SIGKILL);
  while (waitpid(-1, nullptr, 0) > 0) {
    for (const int child : own_children()) kill(child, SIGKILL);
  }
}

}  // namespace kerndock::platform
