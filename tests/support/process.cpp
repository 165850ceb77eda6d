#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <ostream>
#include <system_error>
#include <thread>

#include "platform/posix/spawn.hpp"

namespace kerndock::test {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<std::string> variables_with(const Environment& changes) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : changes) {
    if (value) variables.push_back(name + "=" + *value);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!changes.contains(variable.substr(0, variable.find('=')))) variables.push_back(variable);
  }
  return variables;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t index = 0; index < texts.size(); ++index) pointers[index] = texts[index].data();
  return pointers;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\n--- standard output\n"
                << outcome.out << "--- standard error\n"
                << outcome.err;
}

Process::Process(std::vector<std::string> words, const std::filesystem::path& folder,
                 const Environment& environment)
    : errors_(platform::out_of_the_way(platform::Handle(memfd_create("errors", MFD_CLOEXEC)))) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  fcntl(errors_.get(), F_SETFL, O_APPEND);
  platform::Pipe input = platform::make_pipe();
  platform::Pipe output = platform::make_pipe();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.read.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.write.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors_.get(), STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  // A test run in the background ignores SIGINT, and the program would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> variables = variables_with(environment);
  const int status = posix_spawnp(&pid_, words.at(0).c_str(), &actions, &attributes,
                                  null_terminated(words).data(), null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) throw std::system_error(status, std::generic_category(), words[0]);
  input_ = std::move(input.write);
  output_ = platform::LineReader(std::move(output.read));
}

Process::~Process() {
  if (reaped_) return;
  send_signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::write_line(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  if (write(input_.get(), whole.data(), whole.size()) != std::ssize(whole)) {
    throw std::runtime_error("the program no longer reads its input; it said:\n" + errors());
  }
}

std::optional<std::string> Process::read_line(Limit limit) {
  return output_.read(Clock::now() + limit);
}

std::string Process::errors() const {
  std::string text;
  std::array<char, 16384> piece{};
  while (true) {
    const ssize_t count = pread(errors_.get(), piece.data(), piece.size(), std::ssize(text));
    if (count <= 0) return text;
    text.append(piece.data(), count);
  }
}

void Process::send_signal(int signal) const {
  if (!reaped_) kill(pid_, signal);
}

Outcome Process::wait(Limit limit) {
  const Clock::time_point deadline = Clock::now() + limit;
  close_input();
  Outcome outcome;
  while (const auto line = output_.read(deadline)) outcome.out += *line + '\n';
  int status = 0;
  while (true) {
    const pid_t ended = waitpid(pid_, &status, WNOHANG);
    if (ended == pid_) break;
    if (ended < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
    if (Clock::now() > deadline) {
      throw std::runtime_error("the program has not ended; it said:\n" + outcome.out + errors());
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  reaped_ = true;
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  outcome.err = errors();
  return outcome;
}

}  // namespace kerndock::test
