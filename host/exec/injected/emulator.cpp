// emu inside a program's process: one session, which reports to `kerndock exec` through its log.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "cuda_api/functions.hpp"
#include "cuda_api/session.hpp"
#include "exec/incident.hpp"
#include "inspection/wire_fields.hpp"
#include "platform/address_space.hpp"
#include "platform/system.hpp"
#include "ptx/fault.hpp"
#include "ptx/profiler.hpp"

namespace kerndock::exec {
namespace {

/// A program in a loop could otherwise fill the disk with messages that differ only in a number.
constexpr size_t most_incidents = 1000;
/// Counts are sent after each launch, so that a crash loses none. After so many launches, they are
/// sent only at this interval and at the end.
constexpr size_t most_prompt_counts = 1000;
constexpr std::chrono::milliseconds counts_interval{100};

int number_in_environment(const char* variable, int otherwise) {
  const std::optional<std::string> text = platform::environment(variable);
  return text ? static_cast<int>(std::strtol(text->c_str(), nullptr, 10)) : otherwise;
}

class Emulator final : public cuda_api::SessionObserver {
 public:
  Emulator() {
    emu_.sanitizer().set_enabled(platform::environment(sanitize_variable).has_value());
    if (platform::environment(profile_variable)) emu_.instruments().profiler = &profiler_;
  }

  cuda_api::Session& session() { return session_; }

  /// Writes out the last counts, and what kernels have printed since the program last waited.
  void flush() {
    if (platform::fork_generation() == generation_) send_counts();
    const std::unique_lock lock(session_.mutex, std::try_to_lock);
    if (!lock) return;
    for (const auto& context : session_.contexts) cuda_api::flush_printed(*context);
  }

 private:
  void on_lack(const std::string& message) override {
    report(Incident::Kind::lack, {.message = message});
  }

  void on_refused_launch(const std::string& message) override {
    const std::scoped_lock lock(reporting_);
    if (reported_.size() >= most_incidents) return;
    report(Incident::Kind::error, {.message = "a launch was refused: " + message});
  }

  void on_kernel_end() override {
    if (emu_.instruments().profiler == nullptr) return;
    const std::scoped_lock lock(reporting_);
    const auto now = std::chrono::steady_clock::now();
    if (++launches_ > most_prompt_counts && now - last_counts_ < counts_interval) return;
    last_counts_ = now;
    send_counts();
  }

  void send_counts() {
    const inspection::Profile counts = profiler_.take();
    if (counts.kernels.empty() || !log_) return;
    append({Incident::Kind::counts, program_, {.message = wire::to_line(counts)}});
  }

  void on_silent_refusal() override { note_untold_error(); }

  void note_untold_error() {
    ++untold_errors_;
    append({Incident::Kind::untold});
  }

  /// A bad access is a finding even without the sanitizer, since a GPU might have let it pass.
  void on_fault(const Error& error) override {
    const auto* fault = dynamic_cast<const ptx::Fault*>(&error);
    if (error.kind() == ErrorKind::plugin) return on_lack(error.what());
    if (fault == nullptr || !fault->is_bad_access()) {
      report(Incident::Kind::error, {.message = error.what()});
      return note_untold_error();
    }
    report(Incident::Kind::finding,
           {fault->finding_kind, fault->file, fault->line, fault->problem()});
  }

  /// Host code that touches device memory goes on to crash, as it would on a GPU.
  bool on_bad_access(const std::byte* address) {
    if (const auto finding = emu_.explain_host_access(address)) {
      report(Incident::Kind::finding, *finding);
    }
    return false;
  }

  void on_program_told() override {
    if (untold_errors_ == 0) return;
    --untold_errors_;
    append({Incident::Kind::told});
  }

  void on_possible_findings() override {
    const std::scoped_lock lock(reporting_);
    for (Finding& finding : emu_.sanitizer().take_findings(emu_.stream())) {
      report(Incident::Kind::finding, std::move(finding));
    }
  }

  void report(Incident::Kind kind, Finding details) {
    const std::scoped_lock lock(reporting_);
    const Incident incident{kind, program_, std::move(details)};
    if (reported_.insert(encode(incident)).second) append(incident);
  }

  /// The log is opened for each incident, since the program may close descriptors that it does not
  /// know. One write to a file that is open for appending is never mixed with another process's.
  void append(const Incident& incident) const {
    std::FILE* log = log_ ? std::fopen(log_->c_str(), "ab") : nullptr;
    if (log == nullptr) {
      if (!incident.details.message.empty())
        std::ignore = std::fputs(describe(incident).c_str(), stderr);
      return;
    }
    const std::string record = encode(incident);
    std::ignore = std::setvbuf(log, nullptr, _IONBF, 0);
    std::ignore = std::fwrite(record.data(), 1, record.size(), log);
    std::ignore = std::fclose(log);
  }

  const std::optional<std::string> log_ = platform::environment(log_variable);
  const std::string program_ = platform::executable_path().filename().string();
  std::recursive_mutex reporting_;
  std::set<std::string> reported_;
  size_t untold_errors_ = 0;
  /// A forked child must not send its parent's counts again.
  const unsigned generation_ = platform::fork_generation();
  ptx::Profiler profiler_;
  size_t launches_ = 0;
  std::chrono::steady_clock::time_point last_counts_;

  platform::ThreadPool pool_;
  device::EmuDevice emu_{device::emu_info(), pool_};
  cuda_api::Session session_{
      emu_.stream(),
      *this,
      {.gpus = std::clamp(number_in_environment(gpus_variable, 1), 1, cuda_api::max_gpus),
       .capability = number_in_environment(capability_variable, 0),
       .may_reset = true}};
  cuda_api::SessionScope scope_{session_};
  platform::BadAccessListener listener_{
      [this](std::byte* address) { return on_bad_access(address); }};
};

/// It is never destroyed, since the program's static destructors may still call CUDA.
Emulator& emulator() {
  static Emulator* const instance = [] {
    std::ignore = std::atexit([] { emulator().flush(); });
    platform::catch_bad_accesses();
    return new Emulator;
  }();
  return *instance;
}

}  // namespace
}  // namespace kerndock::exec

extern "C" [[gnu::visibility("default")]] void* kerndock_select(
    kerndock::platform::Diversion* diversion) {
  return kerndock::cuda_api::function_of(*diversion).select(&kerndock::exec::emulator().session());
}
