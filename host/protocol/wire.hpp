#pragma once

#include "protocol/messages.hpp"

// The format in which messages cross a pipe, or pass between ranks. Both ends are the same program,
// so the format is private and has no version.
//
// A message is one line of ASCII that lists its fields in order, each followed by a semicolon. A
// list starts with its length, an optional with 0 or 1, and a variant with the index of its
// alternative. In text, %XX stands for a byte that is not plain. For example, the event
// LogLine{LogLevel::warning, "a;b"} is "1;2;a%3Bb;".
namespace kerndock::protocol {

/// `Message` is WorkerOptions, Request, Event, ExchangeReply or JobReport.
template <class Message>
std::string encode(const Message& message);

/// Returns nullopt unless `line` is one whole message. A worker that dies may leave half a line.
template <class Message>
std::optional<Message> decode(std::string_view line);

}  // namespace kerndock::protocol
