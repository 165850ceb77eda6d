#include "store/tunings.hpp"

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

nlohmann::json key_json(const TuningKey& key) {
  return {{"subject", key.subject},
          {"code", key.code},
          {"options", key.options},
          {"device", key.device},
          {"size", key.size}};
}

}  // namespace kerndock::store
