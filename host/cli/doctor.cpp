#include <charconv>

#include "cli/commands.hpp"
#include "core/text.hpp"
#include "loader/modules/compiler.hpp"
#include "loader/toolkit.hpp"
#include "platform/output_file.hpp"
#include "platform/system.hpp"
#include "store/cache.hpp"

namespace kerndock::cli {
namespace {

namespace fs = std::filesystem;

using Version = std::pair<int, int>;

/// Finds the first version in a text, such as the 12.4 of "release 12.4, V12.4.131".
Version version_in(std::string_view text) {
  const auto is_digit = [&](size_t position) {
    return position < text.size() && text[position] >= '0' && text[position] <= '9';
  };
  for (size_t dot = 1; dot < text.size(); ++dot) {
    if (text[dot] != '.' || !is_digit(dot - 1) || !is_digit(dot + 1)) continue;
    const size_t start = text.find_last_not_of("0123456789", dot - 1) + 1;
    Version version;
    std::from_chars(text.data() + start, text.data() + dot, version.first);
    std::from_chars(text.data() + dot + 1, text.data() + text.size(), version.second);
    return version;
  }
  return {};
}

/// Checks each part of the set-up in turn.
class Doctor {
 public:
  explicit Doctor(Session& session) : session_(session) {}

  int examine() {
    check_driver();
    check_toolkit();
    check_compilers();
    check_tool("CMake", platform::find_program("cmake"), {3, 25},
               "install CMake 3.25 or later to build plugins");
    check_search_path();
    check_plugins();
    check_cache();
    const size_t problems = result_.problems();
    std::string text;
    for (const protocol::SetupCheck& check : result_.checks) {
      text += fmt::format("{:<8} {:<13} {}\n", check.status_name(), check.name, check.message);
    }
    text += problems == 0 ? "No problems.\n" : plural(problems, "problem") + ".\n";
    session_.print_result(result_, text);
    return problems == 0 ? 0 : 1;
  }

 private:
  using Status = protocol::SetupCheck::Status;

  void note(Status status, const std::string& name, const std::string& message) {
    result_.checks.push_back({status, name, message});
  }

  void check_driver() {
    protocol::DeviceList list;
    try {
      list = session_.supervisor().ask(protocol::ListDevices{});
    } catch (const worker::RequestFailed& failed) {
      return note(Status::problem, "driver", failed.what());
    }
    if (!list.no_gpu.empty()) {
      note(
          Status::warning, "driver",
          list.no_gpu +
              "; jobs run on emu until there is a GPU with NVIDIA's driver for CUDA 12.4 or later");
    } else {
      const std::string version = protocol::driver_version_text(list.devices[0]);
      driver_ = version_in(version);
      note(Status::ok, "driver", "runs CUDA " + version);
    }
    for (const device::Info& device : list.devices) {
      const std::string name = device.id() + ", " + device.name;
      if (device.unusable.empty()) {
        note(Status::ok, "device", name);
      } else {
        note(Status::warning, "device", name + ", " + device.unusable);
      }
    }
    try {
      session_.supervisor().ask(protocol::OpenDevice{});
      device_opens_ = true;
    } catch (const worker::RequestFailed& failed) {
      note(Status::problem, "device", failed.what());
    }
  }

  /// Checks that a program runs and has at least the version `least`. Returns the version it has.
  std::optional<Version> check_tool(const std::string& name, const std::optional<fs::path>& program,
                                    Version least, const std::string& remedy,
                                    const std::vector<std::string>& asking = {"--version"}) {
    if (!program) {
      note(Status::warning, name, "not found; " + remedy);
      return std::nullopt;
    }
    platform::ProgramResult result;
    try {
      result = platform::run_program({*program, asking});
    } catch (const Error& error) {
      note(Status::warning, name, fmt::format("{}; {}", error.what(), remedy));
      return std::nullopt;
    }
    if (!result.succeeded) {
      note(Status::warning, name,
           fmt::format("{} fails: {}; {}", program->string(), split(result.output, '\n')[0],
                       remedy));
      return std::nullopt;
    }
    const Version version = version_in(result.output);
    const std::string found =
        fmt::format("{}.{}, {}", version.first, version.second, program->string());
    const bool good = version >= least;
    note(good ? Status::ok : Status::warning, name, good ? found : found + "; " + remedy);
    return version;
  }

  void check_compilers() {
    if (platform::is_windows) {
      check_tool("C++ compiler", platform::find_program("cl"), {19, 30},
                 "to build plugins, use a developer prompt of Visual Studio 2022 or later", {});
      return;
    }
    check_tool("C++ compiler", platform::find_program(platform::environment("CXX").value_or("c++")),
               {12, 0}, "install g++ 12 or later to build plugins");
    check_tool("C compiler", platform::find_program(platform::environment("CC").value_or("cc")),
               {1, 0}, "install gcc to build plugins in plain C");
  }

  void check_toolkit() {
    const loader::Toolkit toolkit = loader::find_toolkit(driver_ ? 1000 * driver_->first : 0);
    const auto nvcc =
        check_tool("nvcc", toolkit.nvcc, {12, 4},
                   "to build plugins and source modules, install the CUDA toolkit 12.4 or "
                   "later, and put nvcc on PATH or set CUDA_PATH");
    if (nvcc && driver_ && *nvcc > *driver_) {
      // Within a major version the driver runs newer machine code, but compiles no newer PTX.
      const bool runs_nothing = nvcc->first > driver_->first;
      note(runs_nothing ? Status::problem : Status::warning, "toolkit",
           fmt::format("{} built with CUDA {}.{} will not run on this driver; update the driver, "
                       "or use the CUDA toolkit {}.{} or older, which ./dev installs",
                       runs_nothing ? "plugins" : "PTX", nvcc->first, nvcc->second, driver_->first,
                       driver_->second));
    }
    if (toolkit.nvrtc) {
      const loader::Compiled empty =
          loader::compile_with_nvrtc(toolkit, {.include_dirs = {fs::current_path()}});
      if (empty.is_compiler_broken)
        return note(Status::warning, "NVRTC", empty.log + "; reinstall the CUDA toolkit");
    }
    note(toolkit.nvrtc ? Status::ok : Status::warning, "NVRTC",
         toolkit.nvrtc
             ? toolkit.nvrtc->string()
             : "not found; install it with the CUDA toolkit, and source modules compile faster");
  }

  void check_search_path() {
    const loader::SearchPath path = session_.search_path();
    const size_t standard = platform::user_data_folder() ? 2 : 1;
    for (size_t index = 0; index < path.folders().size(); ++index) {
      const fs::path& folder = path.folders()[index];
      std::error_code error;
      const fs::directory_iterator contents(folder, error);
      if (!error) {
        note(Status::ok, "search path", folder.string());
      } else if (index + standard >= path.folders().size()) {
        note(Status::ok, "search path", folder.string() + " (make it to use it)");
      } else {
        note(Status::warning, "search path",
             fmt::format("{}: {}; correct --plugin-dir or KERNDOCK_PLUGIN_PATH", folder.string(),
                         error.message()));
      }
    }
  }

  void check_plugins() {
    for (const fs::path& file : session_.search_path().list()) {
      try {
        const protocol::PluginDescription plugin =
            session_.supervisor().ask(protocol::DescribePlugin{file, device_opens_},
                                      session_.arguments.timeout.value_or(load_timeout_seconds));
        note(Status::ok, "plugin",
             fmt::format("{}, {}", file.stem().string(), plural(plugin.ops.size(), "op")));
      } catch (const worker::RequestFailed& failed) {
        note(Status::problem, "plugin", failed.what());
      }
    }
  }

  void check_cache() {
    const auto folder = store::cache_folder();
    try {
      if (!folder) throw input_error("there is no home folder");
      const platform::OutputFile probe(*folder / "probe");
      note(Status::ok, "cache", folder->string());
    } catch (const Error& error) {
      note(Status::warning, "cache",
           fmt::format("{}; set KERNDOCK_CACHE_DIR, or modules compile anew each time",
                       error.what()));
    }
  }

  Session& session_;
  std::optional<Version> driver_;
  bool device_opens_ = false;
  protocol::DoctorResult result_;
};

}  // namespace

int doctor(Session& session) { return Doctor(session).examine(); }

}  // namespace kerndock::cli
