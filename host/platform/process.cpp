#include "platform/process.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "platform/pipe.hpp"

namespace kerndock::platform {

using namespace std::chrono_literals;

std::optional<std::string> LineReader::read(Deadline deadline) {
  size_t end = unread_.find('\n');
  while (end == unread_.npos && !ended_) {
    std::array<char, 16384> piece;
    const std::optional<size_t> count = read_some(pipe_, piece, deadline);
    if (!count && deadline == Deadline::max()) continue;
    if (!count) return std::nullopt;
    ended_ = *count == 0;
    const size_t searched = unread_.size();
    unread_.append(piece.data(), *count);
    end = unread_.find('\n', searched);
  }
  if (unread_.empty()) return std::nullopt;
  std::string line = unread_.substr(0, end);
  unread_.erase(0, line.size() + 1);
  return line;
}

Child::~Child() { stop(); }

void Child::send(std::string_view line) { write_all(to_child_, std::string(line) + '\n'); }

std::optional<std::string> Child::receive(Deadline deadline) {
  // A process that the child forked may hold the pipe open, so the loop also asks whether the child
  // has ended.
  for (bool ended = false;; ended = has_ended()) {
    const Deadline now = std::chrono::steady_clock::now();
    if (auto line = from_child_.read(ended ? now : std::min(deadline, now + 100ms))) return line;
    if (ended || now >= deadline) return std::nullopt;
    if (from_child_.ended()) std::this_thread::sleep_for(100us);
  }
}

void Child::finish(Deadline deadline) {
  send({});
  while (receive(deadline)) {
  }
}

std::string Child::last_note() const {
  const auto* text = reinterpret_cast<const char*>(note_.get());
  return {text, strnlen(text, note_bytes)};
}

std::optional<std::string> Parent::receive() {
  std::optional<std::string> line = from_parent_.read();
  // If the parent has died, returning would end this process before it has cleaned up.
  while (from_parent_.ended()) std::this_thread::sleep_for(1h);
  if (line->empty()) line.reset();
  return line;
}

void Parent::send(std::string_view line) { write_all(to_parent_, std::string(line) + '\n'); }

void Parent::leave_note(std::string_view text) {
  auto* note = reinterpret_cast<char*>(note_.get());
  note[text.copy(note, note_bytes - 1)] = '\0';
}

}  // namespace kerndock::platform
