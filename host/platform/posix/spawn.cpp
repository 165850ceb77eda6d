#include "platform/posix/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>

#include "core/error.hpp"
#include "platform/posix/errors.hpp"

namespace kerndock::platform {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) variables.push_back(name + "=" + value);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!command.environment.contains(variable.substr(0, variable.find('=')))) {
      variables.push_back(variable);
    }
  }
  return variables;
}

}  // namespace

int spawn(const Command& command, const std::vector<std::pair<int, int>>& descriptors,
          bool own_group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (std::ranges::count(descriptors, std::pair(STDIN_FILENO, STDIN_FILENO)) == 0) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  for (const auto& [from, to] : descriptors) {
    if (from != STDIN_FILENO) posix_spawn_file_actions_adddup2(&actions, from, to);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  // A program that inherited an ignored SIGCHLD could not wait for children of its own.
  sigset_t child_signal = none;
  sigaddset(&child_signal, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &child_signal);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (own_group ? POSIX_SPAWN_SETPGROUP : 0));

  std::vector<std::string> arguments = command.arguments;
  arguments.insert(arguments.begin(), command.program.string());
  std::vector<std::string> variables = environment_of(command);
  pid_t id = -1;
  const int status = posix_spawn(&id, command.program.c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = status;
  if (status != 0) throw device_error("cannot start {}: {}", arguments[0], last_error());
  return id;
}

ProgramResult run_program(const Command& command) {
  // waitpid() learns no status in an application that ignores SIGCHLD or reaps every child itself.
  // A shell therefore waits for the program, and writes its status to a pipe. The shell only passes
  // the program's words on, and interprets none of them.
  constexpr int status_descriptor = 3;
  Command watched{"/bin/sh",
                  {"-c", R"("$@" 3>&-; echo $? >&3)", "sh", command.program.string()},
                  command.environment};
  std::ranges::copy(command.arguments, std::back_inserter(watched.arguments));

  Pipe output = make_pipe();
  Pipe status = make_pipe();
  const int id = spawn(watched,
                       {{output.write.get(), STDOUT_FILENO},
                        {output.write.get(), STDERR_FILENO},
                        {status.write.get(), status_descriptor}},
                       false);
  output.write = {};
  status.write = {};
  ProgramResult result;
  LineReader reader(std::move(output.read));
  while (const auto line = reader.read()) result.output += *line + '\n';
  result.succeeded = LineReader(std::move(status.read)).read() == "0";
  uninterrupted([&] { return waitpid(id, nullptr, 0); });
  return result;
}

}  // namespace kerndock::platform
