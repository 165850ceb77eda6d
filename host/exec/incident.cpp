#include "exec/incident.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

namespace kerndock::exec {

// An incident is six texts, each of which ends with a zero byte.

std::string encode(const Incident& incident) {
  const Finding& details = incident.details;
  std::string record;
  for (const std::string& field : {std::to_string(static_cast<int>(incident.kind)),
                                   incident.program, std::to_string(static_cast<int>(details.kind)),
                                   details.file, std::to_string(details.line), details.message}) {
    record.append(field, 0, field.find('\0'));
    record += '\0';
  }
  return record;
}

std::optional<Incident> take_incident(std::string_view& text) {
  std::array<std::string, 6> fields;
  std::string_view rest = text;
  for (std::string& field : fields) {
    const size_t end = rest.find('\0');
    if (end == rest.npos) return std::nullopt;
    field = rest.substr(0, end);
    rest.remove_prefix(end + 1);
  }
  text = rest;
  const auto number = [&](size_t index) {
    return static_cast<int>(std::strtol(fields[index].c_str(), nullptr, 10));
  };
  return Incident{static_cast<Incident::Kind>(number(0)),
                  fields[1],
                  {static_cast<FindingKind>(number(2)), fields[3], number(4), fields[5]}};
}

std::string describe(const Incident& incident) {
  const Finding& details = incident.details;
  std::string start;
  if (incident.kind == Incident::Kind::finding) {
    if (!details.file.empty()) start = fmt::format("{}:{}: ", details.file, details.line);
    start += fmt::format("{}: ", to_string(details.kind));
  }
  return fmt::format("kerndock: {}: {}{}\n", incident.program, start, details.message);
}

}  // namespace kerndock::exec
