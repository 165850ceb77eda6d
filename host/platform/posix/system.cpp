#include "platform/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "core/text.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_link = "/proc/self/exe";

std::optional<fs::path> user_folder(const char* variable, const char* below_home) {
  if (const auto folder = environment(variable)) return fs::path(*folder) / "kerndock";
  if (const auto home = environment("HOME")) return fs::path(*home) / below_home / "kerndock";
  return std::nullopt;
}

/// Opens /dev/null in place of each standard stream that is closed, so that no other file takes its
/// number and children can inherit it. Output stays unwritable, since losing it is an error.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) != -1) continue;
    // A new descriptor gets the lowest free number, which is that of this stream.
    open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

std::vector<std::string> start_program(int count, const char* const* arguments) {
  fill_closed_streams();
  // A parent may have left this signal ignored, and no child's exit status could then be learnt.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  return {arguments, arguments + count};
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path executable_path() { return fs::read_symlink(own_link); }

fs::path code_folder() {
  Dl_info ignored{};
  link_map* file = nullptr;
  dladdr1(own_link, &ignored, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP);
  if (file == nullptr || *file->l_name == '\0') return executable_path().parent_path();
  // The name may be relative to a working directory that has since changed.
  std::array<char, PATH_MAX> origin{};
  dlinfo(file, RTLD_DI_ORIGIN, origin.data());
  return fs::weakly_canonical(origin.data() / fs::path(file->l_name).filename()).parent_path();
}

fs::path own_program() {
  // The link would always do, but process lists would then show the name "exe".
  std::error_code missing;
  const fs::path file = executable_path();
  return fs::equivalent(file, own_link, missing) ? file : own_link;
}

fs::path temporary_folder() { return environment(temporary_folder_variable).value_or("/tmp"); }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

std::vector<fs::path> matching_files(const std::string& pattern) {
  glob_t matches{};
  glob(pattern.c_str(), GLOB_MARK | GLOB_BRACE | GLOB_TILDE, nullptr, &matches);
  std::vector<fs::path> files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  globfree(&matches);
  std::erase_if(files, [](const fs::path& file) { return !file.has_filename(); });
  return files;
}

std::optional<fs::path> find_program(const std::string& name) {
  for (const std::string& folder : split(environment("PATH").value_or(""), path_separator)) {
    fs::path program = fs::path(folder) / name;
    if (folder.empty() || access(program.c_str(), X_OK) != 0) continue;
    if (!fs::is_directory(program)) return program;
  }
  return std::nullopt;
}

std::optional<fs::path> user_data_folder() { return user_folder("XDG_DATA_HOME", ".local/share"); }
std::optional<fs::path> user_cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }

}  // namespace kerndock::platform
