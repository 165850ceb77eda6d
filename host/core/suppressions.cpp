#include "core/suppressions.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock {
namespace {

/// Makes one pattern serve for the paths of every system.
std::string with_forward_slashes(std::string_view text) { return replace_each(text, "\\", "/"); }

bool is_digit_at(std::string_view text, size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

/// Finds the parts one after another. `k.cu:1` must not match `k.cu:12`, so the last part does not
/// end within a number.
bool has_in_order(std::string_view text, const std::vector<std::string>& parts) {
  size_t from = 0;
  for (const std::string& part : parts) {
    const bool ends_number = &part == &parts.back() && is_digit_at(part, part.size() - 1);
    size_t at = text.find(part, from);
    while (at != text.npos && ends_number && is_digit_at(text, at + part.size())) {
      at = text.find(part, at + 1);
    }
    if (at == text.npos) return false;
    from = at + part.size();
  }
  return true;
}

}  // namespace

Suppressions::Suppressions(std::string_view text) {
  if (text.size() > max_bytes) throw input_error("it has more than {}", format_bytes(max_bytes));
  if (text.find('\0') != text.npos) throw input_error("it is not UTF-8 text; save it as that");
  text = without_byte_order_mark(text);
  size_t number = 0;
  for (const std::string& whole : split(text, '\n')) {
    ++number;
    const std::string_view line = trim_space(whole);
    if (line.empty() || line.starts_with('#')) continue;
    rules_.push_back(at(fmt::format("line {}", number), [&] { return parse_rule(line); }));
  }
}

Suppressions::Rule Suppressions::parse_rule(std::string_view line) {
  const size_t colon = line.find(':');
  const std::string_view pattern = colon == line.npos ? "" : trim_space(line.substr(colon + 1));
  if (pattern.empty()) throw input_error("expected KIND:PATTERN, such as race:third_party/*");
  Rule rule{.parts = split(with_forward_slashes(pattern), '*')};
  const std::string kind = to_lower(trim_space(line.substr(0, colon)));
  if (kind == "*") return rule;
  const std::vector<std::string> kinds = finding_kind_names();
  const auto found = std::ranges::find(kinds, kind);
  if (found == kinds.end()) throw input_error("{}", unknown_name("kind", kind, kinds));
  rule.kind = static_cast<FindingKind>(found - kinds.begin());
  return rule;
}

bool Suppressions::covers(const Finding& finding) const {
  if (rules_.empty()) return false;
  const std::string text =
      with_forward_slashes(fmt::format("{}:{}: {}", finding.file, finding.line, finding.message));
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.kind.value_or(finding.kind) == finding.kind && has_in_order(text, rule.parts);
  });
}

}  // namespace kerndock
