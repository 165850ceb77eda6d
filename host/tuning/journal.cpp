#include "tuning/journal.hpp"

#include "core/error.hpp"
#include "engine/encoding.hpp"
#include "platform/private_files.hpp"
#include "store/cache.hpp"

namespace kerndock::tuning {
namespace {

constexpr int journal_version = 1;

/// The file is replaced whole, so a long one is written less often.
constexpr int pause_for_each_write = 10;

}  // namespace

Journal::Journal(const store::TuningKey& key, const std::string& job)
    : file_(store::tuning_file(key).replace_extension(".trials")), job_(store::digest(job)) {
  const auto exposure = platform::exposure_of(file_);
  if (exposure && *exposure < platform::Exposure::writable) read();
  at("the result could not be stored (KERNDOCK_CACHE_DIR moves it)", [&] { write(); });
}

void Journal::read() {
  try {
    const auto json = engine::Json::parse(platform::read_trusted_file(file_));
    if (json.at("version") != journal_version || json.at("job") != job_) return;
    for (const engine::Json& entry : json.at("trials")) {
      Trial trial{entry.at("index"),
                  find_outcome(entry.at("outcome").get<std::string>()).value_or(Outcome::runtime),
                  std::nullopt,
                  entry.at("samples"),
                  entry.at("compile_ms"),
                  entry.at("message")};
      if (trial.outcome == Outcome::correct) trial.ms = entry.at("ms").get<double>();
      trials_[trial.index] = trial;
    }
  } catch (const engine::Json::exception&) {
    trials_.clear();  // they are only tried again
  }
}

void Journal::write() {
  const auto start = std::chrono::steady_clock::now();
  engine::Json entries = engine::Json::array();
  for (const auto& [index, trial] : trials_) {
    entries.push_back({{"index", index},
                       {"outcome", outcome_name(trial.outcome)},
                       {"ms", engine::or_null(trial.ms)},
                       {"samples", trial.samples_ms},
                       {"compile_ms", trial.compile_ms},
                       {"message", trial.message}});
  }
  store::write_private_file(
      file_, engine::to_line({{"version", journal_version}, {"job", job_}, {"trials", entries}}));
  next_write_ = start + pause_for_each_write * (std::chrono::steady_clock::now() - start);
}

const Trial* Journal::find(size_t index) const {
  const auto found = trials_.find(index);
  return found != trials_.end() ? &found->second : nullptr;
}

void Journal::add(const Trial& trial) {
  trials_[trial.index] = trial;
  // A failure may have cost a whole timeout.
  if (!trial.ms || std::chrono::steady_clock::now() >= next_write_) write();
}

void Journal::discard() const {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

}  // namespace kerndock::tuning
