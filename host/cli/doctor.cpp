#include <regex>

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

/// Finds the first "12.4" in a text.
Version version_in(const std::string& text) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex(R"((\d{1,3})\.(\d{1,3}))"))) return {};
  return {std::stoi(match[1]), std::stoi(match[2])};
}

class Doctor {
 public:
  explicit Doctor(Session& session) : session_(session) {}

  int examine() {
    driver();
    toolkit();
    compilers();
    tool("CMake", platform::find_program("cmake"), {3, 25},
         "install CMake 3.25 or later to build plugins");
    search_path();
    plugins();
    cache();
    session_.print(
        {{"version", 1}, {"status", problems_ == 0 ? "passed" : "failed"}, {"checks", checks_}},
        text_ + (problems_ == 0 ? "No problems.\n" : plural(problems_, "problem") + ".\n"));
    return problems_ == 0 ? 0 : 1;
  }

 private:
  /// A warning limits what can be done; a problem will fail a job.
  void note(std::string_view status, const std::string& name, const std::string& detail) {
    problems_ += status == "problem" ? 1 : 0;
    checks_.push_back({{"name", name}, {"status", status}, {"message", detail}});
    text_ += fmt::format("{:<8} {:<13} {}\n", status, name, detail);
  }

  void driver() {
    const Json reply = session_.supervisor().ask({{"command", "devices"}}, std::nullopt);
    if (reply.contains("error")) return note("problem", "driver", reply["error"]["message"]);
    if (reply.contains("no_gpu")) {
      note(
          "warning", "driver",
          reply["no_gpu"].get<std::string>() +
              "; jobs run on emu until there is a GPU with NVIDIA's driver for CUDA 12.4 or later");
    } else {
      driver_ = version_in(reply["devices"][0]["driver_version"]);
      note("ok", "driver", fmt::format("runs CUDA {}.{}", driver_->first, driver_->second));
    }
    for (const Json& device : reply["devices"]) {
      const std::string name =
          fmt::format("{}, {}", device["id"].get<std::string>(), device["name"].get<std::string>());
      const std::string unusable = device.value("unusable", "");
      note(unusable.empty() ? "ok" : "warning", "device",
           unusable.empty() ? name : name + ", " + unusable);
    }
    const Json opened = session_.supervisor().ask({{"command", "warm"}}, std::nullopt);
    device_opens_ = !opened.contains("error");
    if (!device_opens_) note("problem", "device", opened["error"]["message"]);
  }

  std::optional<Version> tool(const std::string& name, const std::optional<fs::path>& program,
                              Version least, const std::string& remedy,
                              const std::vector<std::string>& asking = {"--version"}) {
    if (!program) {
      note("warning", name, "not found; " + remedy);
      return std::nullopt;
    }
    platform::ProgramResult result;
    try {
      result = platform::run_program({*program, asking});
    } catch (const Error& error) {
      note("warning", name, fmt::format("{}; {}", error.what(), remedy));
      return std::nullopt;
    }
    const Version version = version_in(result.output);
    const std::string found =
        fmt::format("{}.{}, {}", version.first, version.second, program->string());
    const bool good = result.succeeded && version >= least;
    note(good ? "ok" : "warning", name, good ? found : found + "; " + remedy);
    return version;
  }

  void compilers() {
    if (platform::is_windows) {
      tool("C++ compiler", platform::find_program("cl"), {19, 30},
           "to build plugins, use a developer prompt of Visual Studio 2022 or later", {});
      return;
    }
    tool("C++ compiler", platform::find_program(platform::environment("CXX").value_or("c++")),
         {12, 0}, "install g++ 12 or later to build plugins");
    tool("C compiler", platform::find_program(platform::environment("CC").value_or("cc")), {1, 0},
         "install gcc to build plugins in plain C");
  }

  void toolkit() {
    const loader::Toolkit toolkit = loader::find_toolkit(driver_ ? 1000 * driver_->first : 0);
    const auto nvcc = tool("nvcc", toolkit.nvcc, {12, 4},
                           "to build plugins and source modules, install the CUDA toolkit 12.4 or "
                           "later, and put nvcc on PATH or set CUDA_PATH");
    if (nvcc && driver_ && *nvcc > *driver_) {
      // Within a major version the driver runs newer machine code, but compiles no newer PTX.
      const bool runs_nothing = nvcc->first > driver_->first;
      note(runs_nothing ? "problem" : "warning", "toolkit",
           fmt::format("{} built with CUDA {}.{} will not run on this driver; update the driver, "
                       "or use the CUDA toolkit {}.{} or older, which ./dev installs",
                       runs_nothing ? "plugins" : "PTX", nvcc->first, nvcc->second, driver_->first,
                       driver_->second));
    }
    if (toolkit.nvrtc) {
      const loader::Compiled empty =
          loader::compile_with_nvrtc(toolkit, {.include_dirs = {fs::current_path()}});
      if (empty.is_compiler_broken)
        return note("warning", "NVRTC", empty.log + "; reinstall the CUDA toolkit");
    }
    note(toolkit.nvrtc ? "ok" : "warning", "NVRTC",
         toolkit.nvrtc
             ? toolkit.nvrtc->string()
             : "not found; install it with the CUDA toolkit, and source modules compile faster");
  }

  void search_path() {
    const loader::SearchPath path = session_.search_path();
    const size_t standard = platform::user_data_folder() ? 2 : 1;
    for (size_t index = 0; index < path.folders().size(); ++index) {
      const fs::path& folder = path.folders()[index];
      std::error_code error;
      const fs::directory_iterator contents(folder, error);
      if (!error) {
        note("ok", "search path", folder.string());
      } else if (index + standard >= path.folders().size()) {
        note("ok", "search path", folder.string() + " (make it to use it)");
      } else {
        note("warning", "search path",
             fmt::format("{}: {}; correct --plugin-dir or KERNDOCK_PLUGIN_PATH", folder.string(),
                         error.message()));
      }
    }
  }

  void plugins() {
    for (const fs::path& file : session_.search_path().list()) {
      const Json reply = session_.supervisor().ask(
          {{"command", "describe"}, {"file", file}, {"attach", device_opens_}},
          session_.arguments.timeout.value_or(load_timeout_seconds));
      if (reply.contains("error")) {
        note("problem", "plugin", reply["error"]["message"]);
      } else {
        note("ok", "plugin",
             fmt::format("{}, {}", file.stem().string(), plural(reply["ops"].size(), "op")));
      }
    }
  }

  void cache() {
    const auto folder = store::cache_folder();
    try {
      if (!folder) throw input_error("there is no home folder");
      const platform::OutputFile probe(*folder / "probe");
      note("ok", "cache", folder->string());
    } catch (const Error& error) {
      note("warning", "cache",
           fmt::format("{}; set KERNDOCK_CACHE_DIR, or modules compile anew each time",
                       error.what()));
    }
  }

  Session& session_;
  std::optional<Version> driver_;
  bool device_opens_ = false;
  Json checks_ = Json::array();
  std::string text_;
  size_t problems_ = 0;
};

}  // namespace

int doctor(Session& session) { return Doctor(session).examine(); }

}  // namespace kerndock::cli
