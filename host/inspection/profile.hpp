#pragma once

// A profile is what emu has counted while it ran some kernels. It holds no times, and is the same
// on every run. ptx/profile/ fills it in, and this folder holds it as data and interprets it.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::inspection {

/// The things that are counted. A *request* is one warp's execution of a load or a store. A
/// *sector* is 32 aligned bytes of global memory, and a *wavefront* is one pass of shared memory.
enum class Metric : uint8_t {
  global_load_requests,
  global_load_sectors,
  global_store_requests,
  global_store_sectors,
  shared_load_wavefronts,
  shared_store_wavefronts,
  local_bytes,
  branches,
  divergent_branches,
  warp_instructions,
  thread_instructions,
};

/// The public name of each Metric.
inline constexpr auto metric_names = std::to_array<std::string_view>(
    {"global_load_requests", "global_load_sectors", "global_store_requests", "global_store_sectors",
     "shared_load_wavefronts", "shared_store_wavefronts", "local_bytes", "branches",
     "divergent_branches", "warp_instructions", "thread_instructions"});

constexpr std::string_view name_of(Metric metric) {
  return metric_names[static_cast<size_t>(metric)];
}

/// A count, and the least that would do for the same work.
struct Count {
  uint64_t actual = 0;
  uint64_t ideal = 0;

  uint64_t excess() const { return actual > ideal ? actual - ideal : 0; }
  Count& operator+=(const Count& more) {
    actual += more.actual;
    ideal += more.ideal;
    return *this;
  }
  bool operator==(const Count&) const = default;
};

/// A Count for each Metric.
struct Counts {
  std::array<Count, metric_names.size()> values{};

  Count& operator[](Metric metric) { return values[static_cast<size_t>(metric)]; }
  const Count& operator[](Metric metric) const { return values[static_cast<size_t>(metric)]; }
  Counts& operator+=(const Counts& more);
  /// Returns the mean number of lanes that took part in an instruction, or zero if none has run.
  double active_lanes() const;
};

/// One request of one warp.
struct WarpAccess {
  /// A tile load is an `ldmatrix`. An atomic loop is the loop of loads and swaps that the assembler
  /// makes of an atomic that shared memory does not offer.
  enum class Kind : uint8_t { load, store, tile_load, atomic_loop };

  bool is_shared = false;
  Kind kind = Kind::load;
  uint32_t bytes = 0;  // for each lane
  uint32_t lanes = 0;  // a bit for each lane that takes part
  /// Each lane's offset in its buffer or shared variable, or any number congruent to its address
  /// modulo 128.
  std::array<uint64_t, 32> offsets{};
};

/// The request that shows best why a line needs more sectors or wavefronts than it should.
struct WarpSample {
  Metric metric = Metric::global_load_sectors;
  WarpAccess access;
  Count cost;
  /// The excess of all the requests of the instruction that it comes from.
  uint64_t weight = 0;
  /// The first lane's place, such as `"tile"[64]`, and its thread.
  std::string place;
  std::string thread;
};

/// The counts of one line of source code. Code without line information has the file "" and line 0.
struct LineProfile {
  std::string file;
  int line = 0;
  Counts counts;
  std::vector<WarpSample> samples;  // at most one for each metric

  const WarpSample* sample_of(Metric metric) const;
  /// Keeps a sample, unless the line has a weightier one of that metric.
  void offer(const WarpSample& sample);
};

/// What the assembler has made of a kernel for one GPU, and how many of its warps fit there.
struct Resources {
  std::string target;  // such as "sm_80"
  uint32_t registers = 0;
  uint32_t spill_store_bytes = 0;
  uint32_t spill_load_bytes = 0;
  uint32_t stack_bytes = 0;
  /// The share of a multiprocessor's warps that the kernel can keep resident.
  double occupancy = 0;
  /// "registers", "shared memory", "block size", or empty at full occupancy.
  std::string limit;
};

/// All the launches of one kernel.
struct KernelProfile {
  std::string symbol;  // the mangled name
  uint64_t launches = 0;
  /// The threads and the shared memory of a block, in the launch that had the most threads in all.
  uint64_t largest_launch = 0;
  uint32_t block_threads = 0;
  uint64_t shared_bytes = 0;
  /// The key of its PTX in Profile::code, and the architecture of that PTX, such as 80.
  std::string code;
  int architecture = 0;
  /// The text of its module, if that stands in the job and so is in no file.
  std::string inline_source;
  std::vector<LineProfile> lines;  // by file and line
  std::optional<Resources> resources;

  /// Returns the name as its author wrote it, with template arguments but no parameters.
  std::string name() const;
  Counts totals() const;
  bool has_line_information() const;
  /// Returns a line's entry, which is made if need be.
  LineProfile& line_at(const std::string& file, int line);
};

struct Profile {
  std::vector<KernelProfile> kernels;  // in the order of their first launches
  /// PTX texts by their digests, for the assembler.
  std::map<std::string, std::string> code;
  /// Why something is missing, such as the resources.
  std::vector<std::string> notes;

  void add(KernelProfile kernel);
  void add(Profile more);
};

}  // namespace kerndock::inspection
