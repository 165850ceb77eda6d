#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "job/space.hpp"
#include "protocol/measurements.hpp"

// T4, the results format that GPU auto-tuners share.
namespace kerndock::tuning {

/// The most bytes of a record, once unpacked.
inline constexpr size_t max_t4_bytes = size_t{1} << 30;

/// A space of the configurations that were recorded, with `trials[k]` that of `space[k]`.
struct Record {
  job::Space space;
  std::vector<protocol::Trial> trials;
};

/// Reads a record from a file, which may be gzipped. Its errors name the file.
Record read_t4(const std::filesystem::path& file);

/// Returns the text of a document that lists the trials in their order. `device` is what they ran
/// on.
std::string t4_document(const job::Space& space, std::span<const protocol::Trial> trials,
                        const std::string& device);

}  // namespace kerndock::tuning
