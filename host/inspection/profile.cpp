#include "inspection/profile.hpp"

#include <algorithm>
#include <tuple>

#include "core/text.hpp"

namespace kerndock::inspection {
namespace {

/// Returns the position of the bracket that opens the one at the end of `text`.
size_t start_of_last_brackets(std::string_view text) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return text.size();
}

}  // namespace

Counts& Counts::operator+=(const Counts& more) {
  for (size_t index = 0; index < values.size(); ++index) values[index] += more.values[index];
  return *this;
}

double Counts::active_lanes() const {
  const uint64_t threads = (*this)[Metric::thread_instructions].actual;
  const uint64_t warps = (*this)[Metric::warp_instructions].actual;
  return warps == 0 ? 0 : static_cast<double>(threads) / static_cast<double>(warps);
}

const WarpSample* LineProfile::sample_of(Metric metric) const {
  const auto found = std::ranges::find(samples, metric, &WarpSample::metric);
  return found != samples.end() ? &*found : nullptr;
}

void LineProfile::offer(const WarpSample& sample) {
  const auto found = std::ranges::find(samples, sample.metric, &WarpSample::metric);
  if (found == samples.end()) {
    samples.push_back(sample);
  } else if (sample.weight > found->weight) {
    *found = sample;
  }
}

std::string KernelProfile::name() const {
  std::string text = demangle(symbol);
  if (text.ends_with(')')) text.resize(start_of_last_brackets(text));
  if (text.starts_with("void ")) text.erase(0, 5);
  return replace_each(text, "(anonymous namespace)::", "");
}

Counts KernelProfile::totals() const {
  Counts sum;
  for (const LineProfile& line : lines) sum += line.counts;
  return sum;
}

bool KernelProfile::has_line_information() const {
  return std::ranges::any_of(lines, [](const LineProfile& line) { return !line.file.empty(); });
}

LineProfile& KernelProfile::line_at(const std::string& file, int line) {
  const auto found = std::ranges::partition_point(lines, [&](const LineProfile& other) {
    return std::tie(other.file, other.line) < std::tie(file, line);
  });
  if (found != lines.end() && found->line == line && found->file == file) return *found;
  return *lines.insert(found, {file, line});
}

void Profile::add(KernelProfile kernel) {
  const auto known = std::ranges::find_if(kernels, [&](const KernelProfile& other) {
    return other.symbol == kernel.symbol && other.code == kernel.code;
  });
  if (known == kernels.end()) return kernels.push_back(std::move(kernel));
  known->launches += kernel.launches;
  if (kernel.largest_launch > known->largest_launch) {
    known->largest_launch = kernel.largest_launch;
    known->block_threads = kernel.block_threads;
    known->shared_bytes = kernel.shared_bytes;
  }
  for (const LineProfile& line : kernel.lines) {
    LineProfile& own = known->line_at(line.file, line.line);
    own.counts += line.counts;
    for (const WarpSample& sample : line.samples) own.offer(sample);
  }
}

void Profile::add(Profile more) {
  for (KernelProfile& kernel : more.kernels) add(std::move(kernel));
  code.merge(more.code);
}

}  // namespace kerndock::inspection
