#pragma once

// Picks out the lines of a profile that waste most, and says in words why they do.

#include "inspection/profile.hpp"

namespace kerndock::inspection {

/// One kind of waste on one line. It points into the kernel's profile.
struct Advice {
  const LineProfile* line = nullptr;
  Metric metric = Metric::global_load_sectors;
  /// Such as "shared loads take 32768 wavefronts where 1024 would do".
  std::string symptom;
  std::string cause;
  std::string remedy;
};

/// Returns the waste that is worth a mention, the greatest first.
std::vector<Advice> advise(const KernelProfile& kernel);

/// Returns the kernel's name, without its template arguments if they are long.
std::string title_of(const KernelProfile& kernel);

/// Returns a text such as "2 launches".
std::string launches_text(const KernelProfile& kernel);

/// Makes a path relative to the working folder if it lies within that, and leaves any other alone.
std::string short_path(const std::string& file);

/// Returns "FILE:LINE", or words that say that there is none.
std::string describe_line(const LineProfile& line);

/// Returns a text such as "on sm_80: 32 registers, no spills, 100% occupancy".
std::string describe(const Resources& resources);

/// Says how to get line information for a kernel that lacks it. The text is empty for a kernel that
/// Kerndock has written, which has no source.
std::string missing_lines_remedy(const std::string& symbol);
/// The same, but the text is also empty if the kernel has line information.
std::string missing_lines_remedy(const KernelProfile& kernel);

/// Returns the text for a terminal: the kernels that waste most first, and one line for each clean
/// one.
std::string describe(const Profile& profile);

}  // namespace kerndock::inspection
