#include "tuning/journal.hpp"

#include "core/error.hpp"
#include "platform/private_files.hpp"
#include "protocol/json_input.hpp"
#include "store/cache.hpp"

namespace kerndock::tuning {
namespace {

/// Each write replaces the whole file, so the next one waits this many times as long as it took.
constexpr int pause_for_each_write = 10;

}  // namespace

Journal::Journal(const store::TuningKey& key, const std::string& job)
    : file_(store::tuning_file(key).replace_extension(".trials")), job_(store::digest(job)) {
  const auto exposure = platform::exposure_of(file_);
  if (exposure && *exposure < platform::Exposure::writable) {
    trials_ = protocol::parse_journal(platform::read_trusted_file(file_), job_);
  }
  at("the result could not be stored (KERNDOCK_CACHE_DIR moves it)", [&] { write(); });
}

void Journal::write() {
  const auto start = std::chrono::steady_clock::now();
  store::write_private_file(file_, protocol::journal_json(job_, trials_));
  next_write_ = start + pause_for_each_write * (std::chrono::steady_clock::now() - start);
}

const protocol::Trial* Journal::find(size_t index) const {
  const auto found = trials_.find(index);
  return found != trials_.end() ? &found->second : nullptr;
}

void Journal::add(const protocol::Trial& trial) {
  trials_[trial.index] = trial;
  // A failure is written at once, because it may have cost a whole timeout.
  if (!trial.ms || std::chrono::steady_clock::now() >= next_write_) write();
}

void Journal::discard() const {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

}  // namespace kerndock::tuning
