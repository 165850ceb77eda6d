#include "support/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "platform/system.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> content_of(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) return std::nullopt;
  std::ostringstream content;
  content << stream.rdbuf();
  return content.str();
}

/// CTest starts a process for each test, and asking costs a start of the driver. So a yes is
/// kept in a file, for the other tests of the same run.
bool look_for_gpu() {
  const fs::path answer = build_folder() / "gpu-seen";
  const std::string this_run = content_of("/proc/sys/kernel/random/boot_id").value_or("") +
                               std::to_string(getppid()) + " " +
                               platform::environment("CUDA_VISIBLE_DEVICES").value_or("all");
  if (content_of(answer) == this_run) return true;
  const Outcome devices = Process({command_path(), "devices", "--json"}, build_folder()).wait();
  if (devices.json().at("auto") == "emu") return false;
  std::ofstream(answer) << this_run;
  return true;
}

struct OutcomeMatcher {
  using is_gtest_matcher = void;

  // NOLINTBEGIN(readability-identifier-naming): GoogleMock's names
  bool MatchAndExplain(const Outcome& outcome, std::ostream* /*explanation*/) const {
    const std::string text = errors_only ? outcome.err : outcome.out + outcome.err;
    return outcome.status == status && std::ranges::all_of(parts, [&](const std::string& part) {
             return text.find(part) != text.npos;
           });
  }

  void DescribeTo(std::ostream* stream) const {
    *stream << "exit status " << status;
    for (const std::string& part : parts) *stream << "\n  saying: " << part;
  }

  void DescribeNegationTo(std::ostream* stream) const {
    *stream << "anything but ";
    DescribeTo(stream);
  }
  // NOLINTEND(readability-identifier-naming)

  int status;
  std::vector<std::string> parts;
  bool errors_only;
};

}  // namespace

std::vector<nlohmann::json> Outcome::lines() const {
  std::vector<nlohmann::json> parsed;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) {
    if (parsed.emplace_back(nlohmann::json::parse(line, nullptr, false)).is_discarded()) {
      throw std::runtime_error("a line is no JSON: " + testing::PrintToString(*this));
    }
  }
  return parsed;
}

nlohmann::json Outcome::json() const {
  std::vector<nlohmann::json> parsed = lines();
  if (parsed.size() != 1) {
    throw std::runtime_error("expected one line: " + testing::PrintToString(*this));
  }
  return std::move(parsed[0]);
}

fs::path build_folder() { return built(""); }
fs::path source_folder() { return KERNDOCK_SOURCE_FOLDER; }
fs::path command_path() { return build_folder() / "bin" / "kerndock"; }
fs::path bundled_plugin_folder() { return build_folder() / "lib" / "kerndock" / "plugins"; }

bool has_gpu() {
  static const bool found = look_for_gpu();
  return found;
}

bool has_mpi() {
#ifdef KERNDOCK_HAS_MPI
  return true;
#else
  return false;
#endif
}

CommandTest::CommandTest() {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (variable.starts_with("XDG_") || variable.starts_with("KERNDOCK_")) {
      environment[variable.substr(0, variable.find('='))] = std::nullopt;
    }
  }
  for (const auto& [variable, folder] : {std::pair{"HOME", ".home"}, {"TMPDIR", ".tmp"}}) {
    fs::create_directory(scratch / folder);
    environment[variable] = (scratch / folder).string();
  }
  environment["CUDACXX"] = KERNDOCK_NVCC;
}

Outcome CommandTest::kerndock(std::vector<std::string> arguments) const {
  return start(std::move(arguments)).wait();
}

Process CommandTest::start(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), command_path());
  return {std::move(arguments), scratch.path(), environment};
}

Outcome CommandTest::run_job(std::string_view text, std::vector<std::string> more) const {
  scratch.write("job.json", text);
  if (std::ranges::count(more, "--device") == 0) more.insert(more.end(), {"--device", device()});
  more.insert(more.begin(), {"run", "job.json", "--json"});
  return kerndock(std::move(more));
}

Outcome CommandTest::run_program(std::vector<std::string> words) const {
  return Process(std::move(words), scratch.path(), environment).wait();
}

std::string CommandTest::read(const fs::path& name) const {
  if (auto content = content_of(scratch / name)) return std::move(*content);
  throw std::runtime_error("there is no file " + name.string());
}

std::string CommandTest::take(const fs::path& name) const {
  std::string content = read(name);
  fs::remove(scratch / name);
  return content;
}

std::vector<std::string> CommandTest::names_in(const fs::path& folder) const {
  std::vector<std::string> names;
  for (const fs::path& file : fs::directory_iterator(scratch / folder)) {
    names.push_back(file.filename());
  }
  std::ranges::sort(names);
  return names;
}

fs::path CommandTest::write_script(const fs::path& name, std::string_view body) const {
  fs::path script = scratch.write(name, "#!/bin/sh\n" + std::string(body) + '\n');
  fs::permissions(script, fs::perms::owner_all);
  return script;
}

void CommandTest::add_asan_option(const std::string& option) {
  std::optional<std::string>& options = environment["ASAN_OPTIONS"];
  if (!options) options = platform::environment("ASAN_OPTIONS");
  options = options.value_or("") + ':' + option;
}

void CommandTest::preload(const fs::path& library) {
  environment["LD_PRELOAD"] = library.string();
  add_asan_option("verify_asan_link_order=0");
}

bool DeviceTest::has_hopper() const {
  return on_emu() || kerndock({"devices"}).out.find("compute capability 9.0") != std::string::npos;
}

void DeviceTest::SetUp() {
  if (device().starts_with("cuda") && !has_gpu()) GTEST_SKIP() << "there is no GPU";
}

testing::Matcher<const Outcome&> exits_with(int status, std::vector<std::string> parts) {
  return OutcomeMatcher{status, std::move(parts), false};
}

testing::Matcher<const Outcome&> is_refused(int status, std::vector<std::string> parts) {
  return OutcomeMatcher{status, std::move(parts), true};
}

}  // namespace kerndock::test
