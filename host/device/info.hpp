#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::device {

enum class Kind { cuda, emu };

struct Info {
  Kind kind = Kind::emu;
  int index = 0;
  std::string name;
  int capability = 0;  // 90 for compute capability 9.0
  int multiprocessors = 0;
  size_t memory = 0;
  double bytes_per_second = 0;  // peaks from the clocks; zero on emu
  double flops = 0;             // float32
  int driver_version = 0;       // the newest CUDA that the driver runs: 13000 for 13.0
  std::string unusable;         // why a GPU cannot be used, if it cannot

  /// "cuda:0" or "emu"
  std::string id() const;
};

/// The machine's GPUs. Asking starts the driver, but makes no context.
struct Survey {
  std::vector<Info> gpus;
  std::string problem;  // why there are none, and what to do
};

Survey survey_gpus();
Info emu_info();

struct Choice {
  std::vector<Info> devices;
  std::string remark;  // why "auto" came to emu
};

/// Refuses a list that is not spelled as choose() wants, without touching the driver.
void check_spelling(std::string_view list);

/// `list` is "auto", or any of "emu", "cuda", "cuda:N" and "cuda:all" with commas between.
/// "auto" and "cuda" give each of a machine's ranks its own GPU, as far as they go round.
Choice choose(std::string_view list, size_t local_rank = 0);

}  // namespace kerndock::device
