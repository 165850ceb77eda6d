#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "core/observer.hpp"

// The best configurations that tuning has found, in one JSON file each. Writers replace whole
// files, so any number of them may work at once or be killed. A release must go on finding what an
// earlier one stored, so neither the format nor the wording of a key may change.
namespace kerndock::store {

/// What was tuned, and under which circumstances. A result applies only where all of this is equal.
struct TuningKey {
  std::string subject;  // "vector.add", or a kernel's name
  std::string code;     // the digest of the plugin, or of the module's sources
  std::string options;
  std::string device;
  std::string size;

  bool operator==(const TuningKey&) const = default;
};

/// The fastest configuration that was found, and its time.
struct Tuning {
  Config config;
  double ms = 0;
  /// For a source module, a digest of all that `config` was compiled from when it was verified. It
  /// is empty in a result of Kerndock 0.1.0, which has only its key to go by.
  std::string inputs;
};

/// Whether anything is stored for the subject. It costs far less than making a key.
bool has_tunings(const std::string& subject);

/// Returns the stored result, if any. A file that cannot be used gives a warning and no result.
std::optional<Tuning> find_tuning(const TuningKey& key, const Observer& observer);

/// A stored result, with the size that it was tuned for.
struct SizedTuning {
  std::string size;
  Config config;
};

/// Returns the results whose keys equal `key` in all but the size, sorted by their sizes' texts.
/// Files that cannot be used are left out.
std::vector<SizedTuning> tunings_of_any_size(const TuningKey& key, const Observer& observer);

/// Returns the configuration whose size is nearest to `size`. Two sizes compare only if their texts
/// differ in nothing but whole numbers, and each number counts by the logarithm of its ratio: for
/// "x=float32[3000]", "x=float32[4096]" is nearer than "x=float32[2048]".
std::optional<Config> nearest_config(const std::vector<SizedTuning>& tunings,
                                     const std::string& size);

/// Stores a result, and returns its file. It is an error if that cannot be written.
std::filesystem::path keep_tuning(const TuningKey& key, const Tuning& tuning);

/// Makes the cache private, and returns where the key's file is or would be. It is an error if
/// there is no folder for the cache.
std::filesystem::path tuning_file(const TuningKey& key);

}  // namespace kerndock::store
