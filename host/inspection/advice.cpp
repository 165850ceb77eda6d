#include "inspection/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>

#include "core/kernel_info.hpp"
#include "core/text.hpp"
#include "inspection/access_cost.hpp"

namespace kerndock::inspection {
namespace {

constexpr size_t most_lines_shown = 5;
constexpr size_t longest_title = 80;
/// A line's count is worth a mention once it is this much over its ideal, or once this share of
/// its branches diverge. Its waste must also be this share of all that the kernel does.
constexpr double least_excess = 0.1;
constexpr double least_divergence = 0.25;
constexpr double least_share_of_kernel = 0.01;

constexpr std::array wasteful_metrics{
    Metric::global_load_sectors,     Metric::global_store_sectors, Metric::shared_load_wavefronts,
    Metric::shared_store_wavefronts, Metric::local_bytes,          Metric::divergent_branches};

/// Makes the metrics comparable, by counting local memory in sectors.
double in_transactions(Metric metric, uint64_t count) {
  return static_cast<double>(count) / (metric == Metric::local_bytes ? sector_bytes : 1);
}

double waste_of(const Advice& advice) {
  return in_transactions(advice.metric, advice.line->counts[advice.metric].excess());
}

bool is_far_from_ideal(const Counts& counts, Metric metric) {
  const auto excess = static_cast<double>(counts[metric].excess());
  if (metric != Metric::divergent_branches) {
    return excess > least_excess * static_cast<double>(counts[metric].ideal);
  }
  return excess > least_divergence * static_cast<double>(counts[Metric::branches].actual);
}

/// The commonest distance between the addresses of one lane and the next, leaving aside lanes that
/// share an address.
struct Stride {
  int64_t bytes = 0;
  uint32_t exceptions = 0;  // the other distances
  uint32_t steps = 0;

  bool is_usual() const { return 2 * exceptions < steps; }
};

Stride find_stride(const WarpAccess& access, uint32_t lanes) {
  std::map<int64_t, uint32_t> distances;
  Stride stride;
  for (uint32_t rest = lanes & (lanes - 1); rest != 0; lanes = rest, rest &= rest - 1) {
    const auto distance = static_cast<int64_t>(access.offsets[std::countr_zero(rest)] -
                                               access.offsets[std::countr_zero(lanes)]);
    if (distance == 0) continue;
    ++distances[distance];
    ++stride.steps;
  }
  stride.exceptions = stride.steps;
  for (const auto& [distance, count] : distances) {
    if (stride.steps - count >= stride.exceptions) continue;
    stride.bytes = std::abs(distance);
    stride.exceptions = stride.steps - count;
  }
  return stride;
}

uint64_t lowest_offset(const WarpAccess& access) {
  uint64_t lowest = UINT64_MAX;
  for (uint32_t left = access.lanes; left != 0; left &= left - 1) {
    lowest = std::min(lowest, access.offsets[std::countr_zero(left)]);
  }
  return lowest;
}

void explain_sectors(const WarpSample& sample, Advice& advice) {
  const WarpAccess& access = sample.access;
  const Stride stride = find_stride(access, access.lanes);
  const std::string cost = fmt::format("a warp touches {} where {} would do",
                                       plural(sample.cost.actual, "sector"), sample.cost.ideal);
  if (!stride.is_usual()) {
    advice.cause = "the threads' addresses are scattered, so " + cost;
    advice.remedy =
        "sort or group the indices so that neighbouring threads touch neighbouring elements, or "
        "keep a small table in shared memory";
  } else if (stride.bytes != access.bytes) {
    advice.cause = fmt::format("neighbouring threads touch {} at a stride of {}, so {}",
                               plural(access.bytes, "byte"), plural(stride.bytes, "byte"), cost);
    advice.remedy = stride.bytes <= sector_bytes
                        ? "keep each field in an array of its own, or move a thread's whole "
                          "element at once as an aligned vector such as float4"
                        : "let threadIdx.x step through consecutive elements, or pass the data "
                          "through a tile in shared memory";
  } else if (stride.exceptions == 0) {
    advice.cause = fmt::format(
        "the addresses are consecutive but misaligned: they start {} past the start of a sector, "
        "so {}",
        plural(lowest_offset(access) % sector_bytes, "byte"), cost);
    advice.remedy = "start each warp at a multiple of 32 bytes, by padding the rows if need be";
  } else {
    advice.cause =
        fmt::format("the addresses form {} separate runs, which are short or misaligned, so {}",
                    stride.exceptions + 1, cost);
    advice.remedy = "make blocks 32 threads wide, and pad the rows to a multiple of 32 bytes";
  }
}

void explain_wavefronts(const WarpSample& sample, Advice& advice) {
  const WarpAccess& access = sample.access;
  const uint32_t phase = costliest_phase(access);
  const auto banks = words_by_bank(access, phase);
  const auto* busiest = std::ranges::max_element(banks, {}, &std::vector<uint64_t>::size);
  const Stride stride = find_stride(access, phase);
  advice.cause = fmt::format("a {}-way bank conflict: {} different words lie in bank {}",
                             busiest->size(), busiest->size(), busiest - banks.begin());
  if (stride.is_usual() && stride.bytes != access.bytes) {
    advice.cause += fmt::format(", as neighbouring threads are at a stride of {}",
                                plural(stride.bytes, "byte"));
    advice.remedy = fmt::format(
        "pad each row by {}, as in tile[32][33], or swizzle the index, or let neighbouring threads "
        "take neighbouring elements",
        plural(std::max(access.bytes, bank_bytes), "byte"));
  } else if (stride.is_usual()) {
    advice.cause +=
        fmt::format(", as the warp spans {} rows that share banks", stride.exceptions + 1);
    advice.remedy =
        "choose a row's length so that each row starts in the bank where the last ended";
  } else {
    advice.cause += ", as the addresses are scattered";
    advice.remedy = "give each lane a column of its own, or swizzle the index";
  }
}

Advice make_advice(const LineProfile& line, Metric metric) {
  const Count& count = line.counts[metric];
  Advice advice{&line, metric};
  if (metric == Metric::local_bytes) {
    advice.symptom = format_bytes(count.actual) + " go through local memory";
    advice.cause =
        "an array is indexed by a value that is not known when it is compiled, or a variable's "
        "address is passed on, so it cannot stay in registers";
    advice.remedy = "unroll the loops over it, inline the call, or move it to shared memory";
  } else if (metric == Metric::divergent_branches) {
    advice.symptom = fmt::format("{} of {} branches diverge", count.actual,
                                 line.counts[Metric::branches].actual);
    advice.cause = "the threads of one warp disagree here, so the warp runs both paths in turn";
    advice.remedy = "give threads that decide alike to one warp, or replace the branch by a select";
  } else if (const WarpSample* sample = line.sample_of(metric)) {
    const WarpAccess& access = sample->access;
    advice.symptom =
        fmt::format("{} {} take {} {} where {} would do", access.is_shared ? "shared" : "global",
                    access.kind == WarpAccess::Kind::store ? "stores" : "loads", count.actual,
                    access.is_shared ? "wavefronts" : "sectors", count.ideal);
    (access.is_shared ? explain_wavefronts : explain_sectors)(*sample, advice);
    advice.cause += fmt::format(" (from {}, in {})", sample->place, sample->thread);
  }
  return advice;
}

std::string totals_text(const Counts& counts) {
  std::string text = fmt::format("    {:<26}{:>14}{:>14}\n", "in all", "count", "ideal");
  for (size_t index = 0; index < metric_names.size(); ++index) {
    const auto [actual, ideal] = counts.values[index];
    if (actual == 0) continue;
    text += fmt::format("    {:<26}{:>14}{:>14}\n", metric_names[index], actual, ideal);
  }
  return text;
}

std::string kernel_text(const KernelProfile& kernel, const std::vector<Advice>& advice) {
  const Counts totals = kernel.totals();
  std::string text =
      fmt::format("  {}, {}: {}{:.1f} of 32 lanes active", title_of(kernel), launches_text(kernel),
                  advice.empty() ? "clean; " : "", totals.active_lanes());
  if (kernel.resources) text += "; " + describe(*kernel.resources);
  const std::string remedy = missing_lines_remedy(kernel);
  if (!remedy.empty()) text += "; " + remedy;
  text += '\n';
  if (advice.empty()) return text;
  for (size_t index = 0; index < std::min(advice.size(), most_lines_shown); ++index) {
    const Advice& item = advice[index];
    text += fmt::format("    {}: {}\n      cause: {}\n      remedy: {}\n",
                        describe_line(*item.line), item.symptom, item.cause, item.remedy);
  }
  if (advice.size() > most_lines_shown) {
    text += fmt::format("    and {} more, which waste less\n", advice.size() - most_lines_shown);
  }
  return text + totals_text(totals);
}

}  // namespace

std::vector<Advice> advise(const KernelProfile& kernel) {
  const Counts totals = kernel.totals();
  double work = 0;
  for (const Metric metric : wasteful_metrics) {
    const bool of_branches = metric == Metric::divergent_branches;
    work += in_transactions(metric, totals[of_branches ? Metric::branches : metric].actual);
  }
  std::vector<Advice> advice;
  for (const LineProfile& line : kernel.lines) {
    for (const Metric metric : wasteful_metrics) {
      if (is_far_from_ideal(line.counts, metric) &&
          waste_of({&line, metric}) >= least_share_of_kernel * work) {
        advice.push_back(make_advice(line, metric));
      }
    }
  }
  std::ranges::stable_sort(advice, std::greater(), waste_of);
  return advice;
}

std::string title_of(const KernelProfile& kernel) {
  std::string name = kernel.name();
  return name.size() <= longest_title ? name : short_function_name(kernel.symbol) + "<...>";
}

std::string launches_text(const KernelProfile& kernel) {
  return fmt::format("{} launch{}", kernel.launches, kernel.launches == 1 ? "" : "es");
}

std::string short_path(const std::string& file) {
  std::error_code unknown;
  const std::string folder = (std::filesystem::current_path(unknown) / "").generic_string();
  return file.starts_with(folder) ? file.substr(folder.size()) : file;
}

std::string describe_line(const LineProfile& line) {
  return line.file.empty() ? "at an unknown line"
                           : fmt::format("{}:{}", short_path(line.file), line.line);
}

std::string describe(const Resources& resources) {
  const std::string spills =
      resources.spill_store_bytes == 0
          ? "no spills"
          : fmt::format("spills of {} a thread", plural(resources.spill_store_bytes, "byte"));
  return fmt::format("on {}: {}, {}, {:.0f}% occupancy{}", resources.target,
                     plural(resources.registers, "register"), spills, 100 * resources.occupancy,
                     resources.limit.empty() ? "" : ", limited by " + resources.limit);
}

std::string missing_lines_remedy(const std::string& symbol) {
  if (symbol == generated_kernel_name) return {};
  return "its PTX has no line information, so compile it with -lineinfo";
}

std::string missing_lines_remedy(const KernelProfile& kernel) {
  return kernel.has_line_information() ? "" : missing_lines_remedy(kernel.symbol);
}

std::string describe(const Profile& profile) {
  std::vector<std::pair<double, std::string>> texts;
  for (const KernelProfile& kernel : profile.kernels) {
    const std::vector<Advice> advice = advise(kernel);
    double waste = 0;
    for (const Advice& item : advice) waste += waste_of(item);
    texts.emplace_back(waste, kernel_text(kernel, advice));
  }
  std::ranges::stable_sort(texts, std::greater(), &std::pair<double, std::string>::first);
  std::string all = texts.empty() ? "  no kernel has run\n" : "";
  for (const auto& [waste, text] : texts) all += text;
  for (const std::string& note : profile.notes) all += "  " + note + '\n';
  return all;
}

}  // namespace kerndock::inspection
