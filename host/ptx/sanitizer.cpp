#include "ptx/sanitizer.hpp"

#include <algorithm>
#include <tuple>

#include "ptx/sanitize/launch_sanitizer.hpp"

namespace kerndock::ptx {
namespace {

uint64_t device_address(const void* address) { return reinterpret_cast<uintptr_t>(address); }

auto identity_of(const Finding& finding) {
  return std::tie(finding.file, finding.line, finding.kind);
}

}  // namespace

void Sanitizer::State::add(Finding finding) {
  const std::scoped_lock lock(findings_mutex);
  const auto place = std::ranges::lower_bound(findings, identity_of(finding), {}, identity_of);
  const bool is_known = place != findings.end() && identity_of(*place) == identity_of(finding);
  if (!is_known && findings.size() < max_findings) findings.insert(place, std::move(finding));
}

Sanitizer::Sanitizer() : state_(std::make_unique<State>()) {}
Sanitizer::~Sanitizer() = default;

void Sanitizer::mark_undefined(const void* address, size_t bytes) {
  const std::scoped_lock lock(state_->memory_mutex);
  state_->definedness.mark(device_address(address), bytes, true);
}

void Sanitizer::mark_defined(const void* address, size_t bytes) {
  const std::scoped_lock lock(state_->memory_mutex);
  state_->definedness.mark(device_address(address), bytes, false);
}

void Sanitizer::copy_state(const void* to, const void* from, size_t bytes) {
  const std::scoped_lock lock(state_->memory_mutex);
  state_->definedness.copy(device_address(to), device_address(from), bytes);
}

std::optional<size_t> Sanitizer::first_undefined(const void* address, size_t bytes) const {
  const std::scoped_lock lock(state_->memory_mutex);
  return state_->definedness.find(device_address(address), bytes, true);
}

std::vector<Finding> Sanitizer::findings() const {
  const std::scoped_lock lock(state_->findings_mutex);
  return state_->findings;
}

}  // namespace kerndock::ptx
