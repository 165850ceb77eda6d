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
  for (const device::Info& info : choice.devices) ids.push_back(info.id());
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

}  // namespace

const HostPtr& host_of(kerndock_host_handle handle) { return non_null(handle, "host")->host; }

HostPtr Host::open(const kerndock_host_options& options) {
  const device::Choice choice = device::choose(options.device != nullptr ? options.device : "auto");
  const device::ContextGuard guard(choice.devices[0]);
  auto host = std::make_shared<Host>(options, choice);
  watch_for_exit();
  if (!choice.remark.empty()) host->log(LogLevel::info, "running on emu: " + choice.remark);
  return host;
}

Host::Host(const kerndock_host_options& options, const device::Choice& choice)
    : log_(options.log),
      log_user_(options.log_user),
      observer_{.log = [this](LogLevel level, const std::string& text) { log(level, text); }},
      jobs_(options_for_jobs(options, choice, scratch_.path()), observer_),
      device_(device::open(choice.devices[0], jobs_.pool())),
      plugins_(loader::SearchPath(jobs_.options().plugin_dirs, jobs_.options().plugin_dirs_option),
               scratch_.path() / "calls", observer_) {}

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

device::Event& Host::last_launch_of(const loader::Op& op) {
  std::unique_ptr<device::Event>& event = last_launches_[op.full_name];
  if (!event) event = device_->make_event(false);
  return *event;
}

results::Report Host::run(const engine::RunRequest& request, bool may_record) {
  const std::scoped_lock lock(job_mutex_);
  const device::ContextGuard guard(device_->info());
  jobs_.device().share_with_application(may_record);
  results::Report report = jobs_.run(request);
  watch_new_plugins();
  return report;
}

}  // namespace kerndock::api
