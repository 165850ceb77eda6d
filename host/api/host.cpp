#include "api/host.hpp"

#include "api/c_boundary.hpp"
#include "core/text.hpp"

namespace kerndock::api {
namespace {

static_assert(static_cast<int>(LogLevel::debug) == KERNDOCK_LOG_DEBUG &&
              static_cast<int>(LogLevel::warning) == KERNDOCK_LOG_WARNING);

engine::HostOptions options_for_jobs(const kerndock_host_options& options,
                                     const device::Choice& choice,
                                     const std::filesystem::path& scratch) {
  std::vector<std::string> ids;
  ids.reserve(choice.devices.size());
  for (const device::Info& info : choice.devices) {
    const bool has_chosen_architecture = info.kind == device::Kind::emu && !info.adapts;
    ids.push_back(has_chosen_architecture ? fmt::format("emu:sm_{}", info.capability) : info.id());
  }
  engine::HostOptions result{
      .device = join(ids, ","), .scratch = scratch, .plugin_dirs_option = "the host's options"};
  for (uint32_t index = 0; index < options.plugin_dir_count; ++index) {
    const std::string_view folder =
        non_null(non_null(options.plugin_dirs, "plugin_dirs")[index], "plugin_dirs[...]");
    if (folder.empty()) throw input_error("plugin_dirs[{}] is empty; name a folder", index);
    result.plugin_dirs.push_back(std::filesystem::absolute(folder));
  }
  return result;
}

/// The observer's `activity`, which a job calls before it plans or runs each step. It makes exit
/// wait for the plugins that the job has loaded so far, and ends the job once exit has begun.
void heed_exit(std::string_view /*activity*/) {
  watch_new_plugins();
  stop_if_exiting();
}

}  // namespace

const HostPtr& host_of(kerndock_host_handle handle) { return non_null(handle, "host")->host; }

HostPtr Host::open(kerndock_host_options options) {
  check_flags(options.flags, KERNDOCK_SANITIZE);
  if (device::is_sanitizing_asked_for()) options.flags |= KERNDOCK_SANITIZE;
  const std::string_view devices = options.device != nullptr ? options.device : "auto";
  const bool prefers_emu = (options.flags & KERNDOCK_SANITIZE) != 0 && to_lower(devices) == "auto";
  const device::Choice choice = device::choose(prefers_emu ? "emu" : devices);
  const device::ContextGuard guard(choice.devices[0]);
  auto host = std::make_shared<Host>(options, choice);
  watch_for_exit();
  if (!choice.remark.empty()) host->log(LogLevel::info, "running on emu: " + choice.remark);
  return host;
}

Host::Host(const kerndock_host_options& options, const device::Choice& choice)
    : log_(options.log),
      log_user_(options.log_user),
      observer_{.log = [this](LogLevel level, const std::string& text) { log(level, text); },
                .activity = heed_exit},
      jobs_(options_for_jobs(options, choice, scratch_.path()), observer_),
      device_(device::open(choice.devices[0], jobs_.pool())),
      sanitizes_((options.flags & KERNDOCK_SANITIZE) != 0),
      plugins_(loader::SearchPath(jobs_.options().plugin_dirs, jobs_.options().plugin_dirs_option),
               scratch_.path() / "calls", observer_) {
  if (!sanitizes_) return;
  device_->sanitizer().set_enabled(true);
  if (device_->info().kind == device::Kind::emu) return;
  log(LogLevel::warning,
      "on a GPU the sanitizer finds only accesses outside Kerndock's own "
      "buffers; use emu to find races and unwritten memory");
}

Host::~Host() {
  guarded([&] { closing_.emplace(*device_); });
}

void Host::log(LogLevel level, const std::string& message) {
  const std::scoped_lock lock(log_mutex_);
  if (log_ != nullptr) log_(log_user_, static_cast<int32_t>(level), message.c_str());
}

void Host::end_logging() {
  const std::scoped_lock lock(log_mutex_);
  log_ = nullptr;
}

void Host::add_static_plugin(kerndock_entry_function entry) {
  const loader::PluginPtr plugin = make_static_plugin(entry);
  with_plugins([&](Plugins& plugins) { plugins.add(plugin); });
  // Jobs get a Plugin of their own, since a Plugin holds on to each device that it has run on.
  const loader::PluginPtr for_jobs = make_static_plugin(entry);
  const std::scoped_lock lock(job_mutex_);
  const device::ContextGuard guard(device_->info());
  jobs_.plugins().add(for_jobs);
}

void Host::run_sanitized(device::Stream& stream, std::string_view subject,
                         const std::function<void()>& work) {
  const auto held = sanitizer_turn();
  std::exception_ptr failure;
  try {
    work();
  } catch (const Error&) {  // A fault that stops a kernel is a finding too, which says more.
    failure = std::current_exception();
  }
  std::vector<std::string> lines;
  if (!stream.is_captured()) {
    device::Sanitizer& sanitizer = device_->sanitizer();
    sanitizer.name_step(subject);
    for (const Finding& finding : sanitizer.take_findings(stream)) {
      const std::string place =
          finding.line != 0 ? fmt::format("{}:{}: ", finding.file, finding.line) : "";
      lines.push_back(
          fmt::format("{}{}: {}: {}", place, to_string(finding.kind), subject, finding.message));
    }
    sanitizer.forget_findings();
  }
  if (!lines.empty()) throw SanitizerError(join(lines, "\n"));
  if (failure) std::rethrow_exception(failure);
}

device::StridedCopier& Host::strided_copier() {
  if (!strided_copier_) strided_copier_.emplace(*device_);
  return *strided_copier_;
}

loader::ModuleContext Host::module_context() {
  return {[this] { return device_->info(); },
          [this]() -> device::Stream& { return device_->stream(); },
          {scratch_.path()},
          observer_};
}

device::Event& Host::last_launch_of(const loader::Op& op) {
  std::unique_ptr<device::Event>& event = last_launches_[op.full_name];
  if (!event) event = device_->make_event(false);
  return *event;
}

results::Report Host::run(const engine::RunRequest& request, bool may_record) {
  const std::scoped_lock lock(job_mutex_);
  const device::ContextGuard guard(device_->info());
  jobs_.device().share_with_application(may_record);
  const size_t earlier_loads = loader::Plugin::loads();
  results::Report report = jobs_.run(request);
  // The ops of a new plugin may have made more statics when they ran.
  if (loader::Plugin::loads() != earlier_loads) watch_for_exit();
  return report;
}

}  // namespace kerndock::api
