#include "loader/modules/unknown_kernel.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "loader/modules/cpp_types.hpp"
#include "ptx/module.hpp"

namespace kerndock::loader {
namespace {

constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

std::string without_arguments(const std::string& name) {
  return name.substr(0, name.find_first_of("<("));
}

/// A template that nothing has instantiated leaves no trace in the PTX, so the text is searched.
std::set<std::string> declared_kernels(std::string_view text) {
  std::set<std::string> names;
  for (size_t at = text.find("__global__"); at != text.npos; at = text.find("__global__", at)) {
    std::string_view name = "__";
    while (name.starts_with("__") &&
           (at = text.find('(', at + 1)) != text.npos) {  // __launch_bounds__
      const std::string_view before = text.substr(0, text.find_last_not_of(" \t\r\n", at - 1) + 1);
      name = before.substr(before.find_last_not_of(name_letters) + 1);
    }
    if (!name.empty() && at != text.npos) names.emplace(name);
  }
  return names;
}

}  // namespace

Error unknown_kernel(const std::string& name, const std::vector<std::string>& known) {
  if (known.empty())
    return plugin_error("there is no kernel \"{}\": it has no __global__ function", name);
  return plugin_error("there is no kernel \"{}\"; its kernels are: {}", name, join(known));
}

void refuse_unknown(const std::string& name, bool is_kernel, std::string_view ptx,
                    const Sources& sources) {
  if (!is_kernel) throw plugin_error("it has no __constant__ or __device__ variable \"{}\"", name);
  const std::string wanted = without_arguments(name);
  std::vector<std::string> known;
  std::vector<std::string> alike;
  std::set<std::string> compiled;
  for (const ptx::KernelInfo& kernel : ptx::list_kernels(ptx)) {
    known.push_back(parse_declaration(demangle(kernel.name)).name);
    const std::string bare = without_arguments(known.back());
    compiled.insert(bare.substr(bare.rfind(':') + 1));
    if (bare == wanted) alike.push_back(demangle(kernel.name));
  }
  for (const Dependency& file : sources.places) {
    if (file.digest.empty()) continue;
    for (const std::string& declared : declared_kernels(platform::read_file(file.path))) {
      if (!compiled.insert(declared).second) continue;
      known.push_back(declared + "<...>");
      if (declared == wanted.substr(wanted.rfind(':') + 1)) alike.push_back(known.back());
    }
  }
  if (alike.empty()) throw unknown_kernel(name, known);
  if (name == wanted) {
    throw plugin_error(
        "\"{}\" needs its template arguments, or its parameters' types, to tell which is meant: {}",
        name, join(alike, "; "));
  }
}

}  // namespace kerndock::loader
