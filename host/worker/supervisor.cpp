#include "worker/supervisor.hpp"

#include "platform/stray_files.hpp"
#include "platform/system.hpp"
#include "worker/worker.hpp"

namespace kerndock::worker {
namespace {

using namespace std::chrono_literals;

/// How long a worker may take to unload its plugins before it is killed.
constexpr auto grace = 3s;
constexpr double longest_timeout = 1e9;

platform::Deadline deadline_after(std::optional<double> seconds) {
  if (!seconds || *seconds > longest_timeout) return platform::Deadline::max();
  return std::chrono::steady_clock::now() +
         std::chrono::duration_cast<platform::Deadline::duration>(
             std::chrono::duration<double>(*seconds));
}

/// A worker that has died leaves only an error.
Json completed(Json report, const engine::RunRequest& request) {
  if (!report.contains("status")) {
    report = error_report(
        Error(static_cast<ErrorKind>(report["exit_status"].get<int>()),
              request.file.string() + ": " + report["error"]["message"].get<std::string>()));
  }
  engine::add_request(report, request);
  return report;
}

}  // namespace

Supervisor::Supervisor(engine::HostOptions options, Log log)
    : options_(std::move(options)), log_(std::move(log)) {}

Supervisor::~Supervisor() {
  retire();
  const std::scoped_lock lock(mutex_);
  scratch_.reset();
}

void Supervisor::start() {
  if (child_ && !child_->has_ended()) return;
  kill();
  const std::scoped_lock lock(mutex_);
  if (!scratch_) options_.scratch = scratch_.emplace().path();
  Json options = encode(options_);
  options.update({{"rank", rank_}, {"ranks", ranks_}});
  platform::Command command{platform::own_program(),
                            {std::string(worker_flag), to_line(options)},
                            {{platform::temporary_folder_variable,
                              temporary_.emplace(scratch_->path()).path().string()}}};
  // One queue to the GPU instead of eight makes the driver start a third faster.
  if (!platform::environment("CUDA_DEVICE_MAX_CONNECTIONS")) {
    command.environment["CUDA_DEVICE_MAX_CONNECTIONS"] = "1";
  }
  child_ = std::make_unique<platform::Child>(command);
}

void Supervisor::kill() {
  const std::scoped_lock lock(mutex_);
  child_.reset();
  clean_up_after_worker();
  warming_ = warmed_ = false;
  last_words_.clear();
}

void Supervisor::clean_up_after_worker() {
  if (temporary_) platform::remove_stray_files(temporary_->path());
  temporary_.reset();
  // A worker that was killed has left its copies of plugins, and perhaps a compiler's files.
  if (scratch_) platform::TempFolder::remove_all_in(scratch_->path());
}

void Supervisor::retire() {
  if (child_) child_->finish(std::chrono::steady_clock::now() + grace);
  kill();
}

void Supervisor::abandon() {
  mutex_.lock();
  if (child_) child_->stop();
  clean_up_after_worker();
  scratch_.reset();
}

void Supervisor::warm_up() {
  start();
  if (warmed_) return;
  child_->send(to_line({{"command", "warm"}}));
  warming_ = warmed_ = true;
}

Json Supervisor::ask(const Json& request, std::optional<double> timeout_seconds) {
  // If the device would not open, the request finds that out for itself.
  if (std::exchange(warming_, false)) await(std::nullopt);
  warnings_.clear();
  for (;;) {
    const bool had_worker = child_ != nullptr;
    start();
    child_->clear_note();
    child_->send(to_line(request));
    auto [reply, was_taken_up] = await(timeout_seconds);
    // A worker that was dying already, for a reason of its own, must not fail this request.
    if (was_taken_up || !had_worker) return std::move(reply);
  }
}

Supervisor::Answer Supervisor::await(std::optional<double> timeout_seconds) {
  platform::Deadline deadline = deadline_after(timeout_seconds);
  while (const auto line = child_->receive(deadline)) {
    Json event = Json::parse(*line, nullptr, false);
    if (!event.is_object()) break;  // cut short by the worker's end
    if (!event.contains("reply")) {
      if (event.contains("finished")) deadline = deadline_after(timeout_seconds);
      handle(event);
      continue;
    }
    // Whatever failed on the device may have left its memory or its runtime in any state.
    const bool faulted =
        event["reply"].value("exit_status", 0) == static_cast<int>(ErrorKind::device);
    if (faulted || event["spent"] == true) kill();
    return {std::move(event["reply"]), true};
  }

  std::unique_lock lock(mutex_);
  const bool timed_out = !child_->has_ended() && std::chrono::steady_clock::now() >= deadline;
  std::string ending = child_->stop();
  if (timed_out) ending = fmt::format("timed out after {} s, and was stopped", *timeout_seconds);
  if (!last_words_.empty()) ending = last_words_;
  const std::string note = child_->last_note();
  lock.unlock();
  kill();
  Json reply = encode(device_error("{}: it {}", note.empty() ? "the worker" : note, ending));
  if (timed_out) reply["timed_out"] = true;
  return {std::move(reply), !note.empty()};
}

void Supervisor::handle(Json& event) {
  if (event.contains("log")) {
    const auto level = event["log"].get<LogLevel>();
    if (level == LogLevel::warning) warnings_.push_back(event["text"]);
    // Each new worker would say again which device it took.
    if (level != LogLevel::info || told_.insert(event["text"].get<std::string>()).second) {
      log_(level, event["text"]);
    }
  } else if (event.contains("progress")) {
    progress_(event["progress"], child_->last_note());
  } else if (event.contains("finished")) {
    finished_(event["finished"], std::move(event["report"]));
  } else if (event.contains("exchange")) {
    pass_on(event["exchange"]);
  } else if (event.contains("last_words")) {
    last_words_ = event["last_words"];
  } else if (dependencies_ != nullptr) {
    std::optional<platform::FileStamp> stamp;
    if (event.contains("stamp")) stamp = {event["stamp"][0], event["stamp"][1], event["stamp"][2]};
    dependencies_->try_emplace(event["depends_on"].get<std::string>(), stamp);
  }
}

void Supervisor::set_rank(size_t rank, size_t ranks, size_t local_rank) {
  rank_ = rank;
  ranks_ = ranks;
  options_.local_rank = local_rank;
}

void Supervisor::pass_on(const Json& sizes) {
  Json answer;
  try {
    const auto received = exchange_(read_parcels(options_.scratch, sizes));
    if (received) answer = write_parcels(options_.scratch, *received);
  } catch (const Error& error) {
    // The other ranks are waiting, so the worker has to end the job in order, with this cause.
    answer = encode(
        Error(error.kind(), fmt::format("cannot pass data between the ranks: {}", error.what())));
  }
  child_->send(to_line(answer));
}

void Supervisor::run_batch(const std::vector<engine::RunRequest>& requests,
                           std::optional<double> timeout_seconds,
                           const std::function<void(size_t, Json)>& take) {
  finished_ = [&](size_t index, Json report) {
    take(index, completed(std::move(report), requests[index]));
  };
  ask({{"command", "batch"}, {"runs", encode(requests)}}, timeout_seconds);
}

Json Supervisor::run(const engine::RunRequest& request, std::optional<double> timeout_seconds,
                     Dependencies* dependencies) {
  if (timeout_seconds && !request.dry_run) warm_up();  // so that the driver's start does not count
  Json message = encode(request);
  message["track"] = dependencies != nullptr;
  message["progress"] = shows_progress();
  dependencies_ = dependencies;
  Json report = ask(message, timeout_seconds);
  dependencies_ = nullptr;
  report = completed(std::move(report), request);
  report["warnings"] = warnings_;  // also those of the plugins' loading, and those before a crash
  return report;
}

}  // namespace kerndock::worker
