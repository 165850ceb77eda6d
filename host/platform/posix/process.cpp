#include "platform/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/posix/errors.hpp"
#include "platform/posix/spawn.hpp"

namespace kerndock::platform {
namespace {

using namespace std::chrono_literals;

// A child's descriptors. Nothing is written to the lifeline: it closes when the parent goes.
constexpr int requests_descriptor = 3;
constexpr int replies_descriptor = 4;
constexpr int note_descriptor = 5;
constexpr int lifeline_descriptor = 6;

constexpr size_t note_bytes = 4096;

Pages map_note(int descriptor) {
  void* address = mmap(nullptr, note_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) throw device_error("cannot share memory: {}", last_error());
  return {static_cast<std::byte*>(address), UnmapPages{note_bytes}};
}

/// A reader that has gone must not raise SIGPIPE, which should still end us if it is the reader of
/// our standard output that goes.
void write_line(const Handle& pipe, std::string_view line) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const std::string whole = std::string(line) + '\n';
  for (std::string_view left = whole; !left.empty();) {
    const ssize_t count =
        uninterrupted([&] { return write(pipe.get(), left.data(), left.size()); });
    if (count < 0) {
      const timespec at_once{};
      sigtimedwait(&broken_pipe, nullptr, &at_once);
      break;
    }
    left.remove_prefix(count);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

std::string describe_ending(int status) {
  if (WIFEXITED(status)) return fmt::format("called exit with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  if (signal == SIGKILL) return "was killed (SIGKILL), as happens when memory runs out";
  if (signal == SIGABRT) return "aborted (SIGABRT)";
  const char* abbreviation = sigabbrev_np(signal);
  return fmt::format("crashed: {} (SIG{})", to_lower(strsignal(signal)),
                     abbreviation != nullptr ? abbreviation : "?");
}

}  // namespace

Child::Child(const Command& command) {
  Pipe requests = make_pipe();
  Pipe replies = make_pipe();
  Pipe lifeline = make_pipe();
  const Handle note = out_of_the_way(Handle(memfd_create("kerndock-note", MFD_CLOEXEC)));
  if (ftruncate(note.get(), note_bytes) != 0) {
    throw device_error("cannot share memory: {}", last_error());
  }
  note_ = map_note(note.get());
  id_ = spawn(command,
              {{STDERR_FILENO, STDOUT_FILENO},
               {requests.read.get(), requests_descriptor},
               {replies.write.get(), replies_descriptor},
               {note.get(), note_descriptor},
               {lifeline.read.get(), lifeline_descriptor}},
              true);
  to_child_ = std::move(requests.write);
  from_child_ = LineReader(std::move(replies.read));
  lifeline_ = std::move(lifeline.write);
}

Child::~Child() { stop(); }

void Child::send(std::string_view line) { write_line(to_child_, line); }

std::optional<std::string> Child::receive(Deadline deadline) {
  // A process that the child forked may hold the pipe open, so its end is not enough to go by.
  for (bool ended = false;; ended = has_ended()) {
    const Deadline now = std::chrono::steady_clock::now();
    if (auto line = from_child_.read(ended ? now : std::min(deadline, now + 100ms))) return line;
    if (ended || now >= deadline) return std::nullopt;
    if (from_child_.ended()) std::this_thread::sleep_for(100us);
  }
}

bool Child::has_ended() const {
  siginfo_t info{};
  return ending_ || waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Child::finish(Deadline deadline) {
  write_line(to_child_, {});
  while (receive(deadline)) {
  }
}

std::string Child::stop() {
  if (!ending_) {
    kill(-id_, SIGKILL);
    int status = 0;
    uninterrupted([&] { return waitpid(id_, &status, 0); });
    ending_ = describe_ending(status);
  }
  return *ending_;
}

std::string Child::last_note() const {
  const auto* text = reinterpret_cast<const char*>(note_.get());
  return {text, strnlen(text, note_bytes)};
}

Parent::Parent(std::function<void()> clean_up)
    : from_parent_(Handle(requests_descriptor)),
      to_parent_(replies_descriptor),
      note_(map_note(Handle(note_descriptor).get())) {
  for (const int descriptor : {requests_descriptor, replies_descriptor, lifeline_descriptor}) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
  // Outside the terminal's foreground group, printing could otherwise stop this process.
  std::ignore = std::signal(SIGTTOU, SIG_IGN);
  // A job holds all its inputs and outputs open.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  std::thread([clean_up = std::move(clean_up)] {
    LineReader(Handle(lifeline_descriptor)).read();
    clean_up();
    kill(0, SIGKILL);
  }).detach();
}

std::optional<std::string> Parent::receive() {
  std::optional<std::string> line = from_parent_.read();
  // The parent has died. To return would end this process before the other thread has cleaned up.
  while (from_parent_.ended()) pause();
  if (line->empty()) line.reset();
  return line;
}

void Parent::send(std::string_view line) { write_line(to_parent_, line); }

void Parent::leave_note(std::string_view text) {
  auto* note = reinterpret_cast<char*>(note_.get());
  note[text.copy(note, note_bytes - 1)] = '\0';
}

void on_interrupt(std::function<void()> clean_up) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // as under nohup
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals, clean_up = std::move(clean_up)] {
    int signal = 0;
    sigwait(&signals, &signal);
    clean_up();
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::ignore = std::raise(signal);
  }).detach();
}

}  // namespace kerndock::platform
