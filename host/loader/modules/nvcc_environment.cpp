#include "loader/modules/nvcc_environment.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> set_variables(std::initializer_list<const char*> names) {
  std::map<std::string, std::string> values;
  for (const char* name : names) {
    if (const auto value = platform::environment(name)) values[name] = *value;
  }
  return values;
}

}  // namespace

CompilerFlags with_nvcc_environment(const CompilerFlags& flags, const Observer& observer) {
  CompilerFlags all;
  const auto add_variable = [&](const char* name) {
    const std::string text = platform::environment(name).value_or("");
    at(name, [&] { all.add(split_words(text, Quotes::kept), observer); });
  };
  add_variable("NVCC_PREPEND_FLAGS");
  all.append(flags);
  add_variable("NVCC_APPEND_FLAGS");
  for (const auto& variable : set_variables({"INCLUDES", "SYSTEM_INCLUDES"})) {
    at(variable.first,
       [&] { all.add_for_host(split_words(variable.second, Quotes::removed), observer); });
  }
  const auto host_compiler = platform::environment("NVCC_CCBIN");
  if (host_compiler && all.paths_of({"-ccbin"}).empty())
    all.add({"-ccbin", *host_compiler}, observer);
  return all;
}

std::map<std::string, std::string> without_nvcc_environment() {
  auto variables =
      set_variables({"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "INCLUDES", "SYSTEM_INCLUDES"});
  for (auto& [name, value] : variables) value.clear();
  return variables;
}

std::map<std::string, std::string> nvcc_tool_variables() {
  return set_variables({"CUDAFE_FLAGS", "NVVM_FLAGS", "PTXAS_FLAGS", "OCG_FLAGS", "LLVMC_FLAGS",
                        "LLVMDIS_FLAGS", "NVASM_FLAGS", "NVDISASM_FLAGS", "NVLINK_FLAGS",
                        "NV_NVVM_VERSION", "compiler-bindir"});
}

std::map<std::string, std::string> host_compiler_variables() {
  return set_variables({"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH",
                        "SOURCE_DATE_EPOCH", "INCLUDE", "CL", "_CL_"});
}

std::vector<fs::path> host_compiler_folders() {
  std::vector<fs::path> folders;
  for (const auto& [name, list] : platform::is_windows
                                      ? set_variables({"INCLUDE"})
                                      : set_variables({"CPATH", "CPLUS_INCLUDE_PATH"})) {
    for (const std::string& folder : split(list, platform::path_separator))
      folders.push_back(fs::absolute(folder.empty() ? "." : folder));
  }
  return folders;
}

std::vector<fs::path> host_compiler_files(const CompilerFlags& flags) {
  const std::vector<fs::path> given = flags.paths_of({"-ccbin"});
  const fs::path chosen = !given.empty() ? given.back() : platform::is_windows ? "cl" : "gcc";
  if (chosen.is_absolute()) return {chosen, chosen / (platform::is_windows ? "cl.exe" : "gcc")};
  return {platform::find_program(chosen.string()).value_or(chosen)};
}

}  // namespace kerndock::loader
