#include "store/tunings.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "platform/private_files.hpp"
#include "store/cache.hpp"

namespace kerndock::store {
namespace {

constexpr int tuning_version = 1;

std::optional<std::filesystem::path> folder_of(const std::string& subject) {
  const auto folder = cache_folder(tuning_folder);
  return folder ? std::optional(*folder / digest(subject)) : std::nullopt;
}

nlohmann::json key_json(const TuningKey& key) {
  return {{"subject", key.subject},
          {"code", key.code},
          {"options", key.options},
          {"device", key.device},
          {"size", key.size}};
}

/// A size's text with its numbers taken out.
struct SizePattern {
  explicit SizePattern(const std::string& size) {
    text = replace_words(size, [this](const std::string& word) {
      if (word.find_first_not_of("0123456789") != word.npos) return word;
      logarithms.push_back(std::log1p(std::strtod(word.c_str(), nullptr)));
      return std::string("#");
    });
  }

  double distance_to(const SizePattern& other) const {
    if (text != other.text || logarithms.size() != other.logarithms.size()) return HUGE_VAL;
    double distance = 0;
    for (size_t index = 0; index < logarithms.size(); ++index) {
      distance += std::abs(logarithms[index] - other.logarithms[index]);
    }
    return distance;
  }

  std::vector<double> logarithms;
  std::string text;
};

}  // namespace

bool has_tunings(const std::string& subject) {
  const auto folder = folder_of(subject);
  std::error_code unreadable;
  return folder && std::filesystem::exists(*folder, unreadable);
}

std::filesystem::path tuning_file(const TuningKey& key) {
  const auto folder = folder_of(key.subject);
  if (!folder) throw input_error("there is no folder for tuning results; set KERNDOCK_CACHE_DIR");
  make_cache_private();
  return *folder / (digest(join({key.code, key.options, key.device, key.size}, "\n")) + ".json");
}

std::optional<Tuning> find_tuning(const TuningKey& key, const Observer& observer) {
  if (!has_tunings(key.subject)) return std::nullopt;
  const std::filesystem::path file = tuning_file(key);
  observer.depends_on(file);
  if (!platform::stamp_of(file)) return std::nullopt;
  std::string problem = "it is from a later version of Kerndock";
  try {
    // A result is kept even if it was open to others, as it only chooses among the step's values.
    if (platform::exposure_of(file) == platform::Exposure::writable) platform::make_private(file);
    const auto json = nlohmann::json::parse(platform::read_trusted_file(file));
    if (json.at("version") == tuning_version) {
      return Tuning{config_from(json.at("config")), json.at("ms"), json.value("inputs", "")};
    }
  } catch (const nlohmann::json::exception&) {
    problem = "it is damaged";
  } catch (const Error& error) {
    problem = error.what();
  }
  observer.log(LogLevel::warning, fmt::format("the tuning result {} is not used: {}; tune again",
                                              file.string(), problem));
  return std::nullopt;
}

std::vector<SizedTuning> tunings_of_any_size(const TuningKey& key, const Observer& observer) {
  std::vector<SizedTuning> tunings;
  if (!has_tunings(key.subject)) return tunings;
  const std::filesystem::path folder = tuning_file(key).parent_path();
  observer.depends_on(folder);
  std::error_code unreadable;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(folder, unreadable)) {
    try {
      const auto json = nlohmann::json::parse(platform::read_trusted_file(file));
      TuningKey sized = key;
      sized.size = json.at("key").at("size");
      if (json.at("version") != tuning_version || json.at("key") != key_json(sized)) continue;
      tunings.push_back({sized.size, config_from(json.at("config"))});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): find_tuning() warns of it
    }
  }
  std::ranges::sort(tunings, {}, &SizedTuning::size);
  return tunings;
}

std::optional<Config> nearest_config(const std::vector<SizedTuning>& tunings,
                                     const std::string& size) {
  const SizePattern wanted(size);
  std::optional<Config> nearest;
  double least = HUGE_VAL;
  for (const SizedTuning& tuning : tunings) {
    const double distance = wanted.distance_to(SizePattern(tuning.size));
    if (distance >= least) continue;
    least = distance;
    nearest = tuning.config;
  }
  return nearest;
}

std::filesystem::path keep_tuning(const TuningKey& key, const Tuning& tuning) {
  nlohmann::json json{{"version", tuning_version},
                      {"key", key_json(key)},
                      {"config", config_json(tuning.config)},
                      {"ms", tuning.ms}};
  if (!tuning.inputs.empty()) json["inputs"] = tuning.inputs;
  std::filesystem::path file = tuning_file(key);
  write_private_file(file,
                     json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  return file;
}

}  // namespace kerndock::store
