#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "core/config.hpp"
#include "core/observer.hpp"

// The best configurations that tuning has found, one JSON file each. Writers replace whole files,
// so any number may work at once or be killed. A release must go on finding what an earlier one
// stored: neither the format nor the wording of a key may change.
namespace kerndock::storage {

struct TuningKey {
  std::string subject;  // "vector.add", or a kernel's name
  std::string code;     // the digest of the plugin, or of the module's sources
  std::string options;
  std::string device;
  std::string size;

  bool operator==(const TuningKey&) const = default;
};

struct Tuning {
  Config config;
  double ms = 0;
};

/// Whether anything is stored for the subject. It costs far less than making a key.
bool has_tunings(const std::string& subject);

/// A file that cannot be used is a warning.
std::optional<Tuning> find_tuning(const TuningKey& key, const Observer& observer);

/// Gives the file. An error if it cannot be written.
std::filesystem::path keep_tuning(const TuningKey& key, const Tuning& tuning);

/// Where that file is, or would be. An error if there is no folder for it.
std::filesystem::path tuning_file(const TuningKey& key);

nlohmann::json key_json(const TuningKey& key);
TuningKey key_from(const nlohmann::json& json);

}  // namespace kerndock::storage
