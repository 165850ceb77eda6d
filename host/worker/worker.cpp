#include "worker/worker.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "engine/conformance/tests.hpp"
#include "loader/core_plugin.hpp"
#include "platform/input_file.hpp"
#include "platform/process.hpp"
#include "platform/stray_files.hpp"
#include "platform/system.hpp"
#include "worker/measuring.hpp"
#include "worker/messages.hpp"

namespace kerndock::worker {
namespace {

constexpr double microseconds_between_progress = 1e5;

Json run(engine::Host& host, const Json& request) { return encode(host.run(decode_run(request))); }

Json list_files(engine::Host& host, const Json& request) {
  Json runs = Json::array();
  for (const Json& each : request.at("runs")) {
    const engine::JobFiles listed = host.files_of(decode_run(each), request.at("plan"));
    Json files = Json::array();
    for (const engine::JobFile& file : listed.files) {
      files.push_back({{"role", file.role}, {"path", file.path}});
    }
    runs.push_back({{"files", std::move(files)}, {"complete", listed.is_complete}});
  }
  return {{"runs", std::move(runs)}};
}

Json warm(engine::Host& host, const Json& /*request*/) { return encode(host.device().info()); }

Json devices(engine::Host& host, const Json& /*request*/) {
  host.observer().activity("asking the driver for its GPUs");
  const device::Survey survey = device::survey_gpus();
  Json reply{{"auto", device::choose("auto").devices[0].id()}};
  for (const device::Info& gpu : survey.gpus) reply["devices"].push_back(encode(gpu));
  reply["devices"].push_back(encode(device::emu_info()));
  if (!survey.problem.empty()) reply["no_gpu"] = survey.problem;
  return reply;
}

Json describe(engine::Host& host, const Json& request) {
  const std::string file = request.at("file");
  const loader::PluginPtr plugin =
      file.empty() ? loader::make_core_plugin() : host.plugins().get(file);
  if (request.value("attach", false)) {
    device::Device& device = host.device();
    host.observer().activity(fmt::format("attaching {} to {}", file, device.info().id()));
    plugin->on(device.stream());
  }
  return encode(*plugin);
}

Json validate(engine::Host& host, const Json& request) {
  const engine::Verdict verdict =
      engine::test_plugin(host, request.at("file").get<std::string>(), request.at("test"),
                          request.value("ops", std::vector<std::string>()));
  return {{"faults", verdict.faults}, {"note", verdict.note}, {"tested", verdict.is_tested}};
}

std::string describe_uncaught_exception() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return fmt::format("threw an exception: {}", error.what());
  } catch (...) {
    return "threw an exception that is no std::exception";
  }
  return "called std::terminate";
}

class Worker {
 public:
  Worker(const engine::HostOptions& options, size_t rank, size_t ranks)
      : parent_([scratch = options.scratch, temporary = platform::temporary_folder()] {
          platform::remove_stray_files(temporary);
          std::error_code ignored;
          std::filesystem::remove_all(scratch, ignored);
        }),
        host_(options, observer(), cluster(rank, ranks, options.scratch)) {}

  void serve() {
    while (const auto line = parent_.receive()) {
      parent_.leave_note("the worker");
      const Json request = Json::parse(*line);
      tracking_ = request.value("track", false);
      shows_progress_ = request.value("progress", false);
      Json reply = answer(request);
      std::ignore = std::fflush(stdout);
      send({{"reply", std::move(reply)}, {"spent", host_.is_spent()}});
    }
    parent_.leave_note("unloading the plugins");
  }

  /// Without this, an exception that nothing catches would look like any other abort.
  [[noreturn]] void terminate() {
    parent_.send(to_line({{"last_words", describe_uncaught_exception()}}));
    std::abort();
  }

 private:
  Json answer(const Json& request) {
    using Command = Json (*)(engine::Host&, const Json&);
    static const std::map<std::string, Command> commands{
        {"run", run},         {"warm", warm},         {"files", list_files},
        {"devices", devices}, {"describe", describe}, {"validate", validate},
        {"bench", bench},     {"survey", survey},     {"compile", compile}};
    try {
      if (request.at("command") == "batch") return batch(request);
      if (request.at("command") == "candidates") return candidates_.answer(host_, request);
      candidates_ = {};
      return commands.at(request.at("command"))(host_, request);
    } catch (const Error& error) {
      return encode(error);
    } catch (const std::exception& error) {
      return encode(device_error("{}", error.what()));
    }
  }

  Json batch(const Json& request) {
    std::vector<engine::RunRequest> runs;
    for (const Json& each : request.at("runs")) runs.push_back(decode_run(each));
    host_.run_batch(runs, [this](size_t index, const engine::Report& report) {
      send({{"finished", index}, {"report", encode(report)}});
    });
    return Json::object();
  }

  engine::Cluster cluster(size_t rank, size_t ranks, const std::filesystem::path& scratch) {
    if (ranks == 1) return {};
    return {rank, ranks, [this, scratch](const engine::Cluster::Parcels& parcels) {
              send({{"exchange", write_parcels(scratch, parcels)}});
              const Json sizes = or_throw(Json::parse(parent_.receive().value_or("null")));
              if (sizes.is_null()) throw input_error("another rank has failed");
              return read_parcels(scratch, sizes);
            }};
  }

  void show_progress(double fraction) {
    if (!shows_progress_) return;
    const double now = engine::Trace::now();
    if (now < next_progress_) return;
    next_progress_ = now + microseconds_between_progress;
    send({{"progress", fraction}});
  }

  Observer observer() {
    return {.log = [this](LogLevel level,
                          const std::string& text) { send({{"log", level}, {"text", text}}); },
            .activity = [this](std::string_view text) { parent_.leave_note(text); },
            .progress = [this](double fraction) { show_progress(fraction); },
            .depends_on = [this](const std::filesystem::path& file) { track(file); }};
  }

  void track(const std::filesystem::path& file) {
    if (!tracking_) return;
    Json event{{"depends_on", file}};
    if (const auto stamp = platform::stamp_of(file)) {
      event["stamp"] = {stamp->identity, stamp->size, stamp->changed_ns};
    }
    send(event);
  }

  void send(const Json& message) {
    const std::scoped_lock lock(sending_);
    parent_.send(to_line(message));
  }

  platform::Parent parent_;
  std::mutex sending_;
  bool tracking_ = false;
  bool shows_progress_ = false;
  std::atomic<double> next_progress_ = 0;
  engine::Host host_;
  Candidates candidates_;
};

}  // namespace

void serve_supervisor(std::string_view options) {
  // What a plugin prints just before it crashes is what its author most wants to see.
  std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  const Json parsed = Json::parse(options);
  Worker worker(decode_options(parsed), parsed.at("rank"), parsed.at("ranks"));
  static Worker* const dying = &worker;  // the handler can carry no state
  const std::terminate_handler before = std::set_terminate([] { dying->terminate(); });
  worker.serve();
  std::set_terminate(before);
}

}  // namespace kerndock::worker
