#include "loader/modules/kernel_names.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/cpp_types.hpp"

namespace kerndock::loader {
namespace {

/// Returns the symbol in `.global .u64 VARIABLE = SYMBOL;` or `... = generic(SYMBOL);`.
std::string initial_value(std::string_view ptx, const std::string& variable) {
  const std::string start = " " + variable + " = ";
  const size_t found = ptx.find(start);
  if (found == ptx.npos) throw plugin_error("the compiler left out a name that the job uses");
  std::string_view value = ptx.substr(found + start.size());
  if (value.starts_with("generic(")) value.remove_prefix(value.find('(') + 1);
  return std::string(value.substr(0, value.find_first_of(");")));
}

/// Returns T, where the variable `probe` holds the address of kerndock_type<T>.
std::string probed_type(std::string_view ptx, const std::string& probe) {
  const std::string holder = demangle(initial_value(ptx, probe));
  const size_t start = holder.find('<') + 1;
  return split_list(holder.substr(start, holder.size() - start - 1)).at(0);
}

constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

std::string without_arguments(const std::string& name) {
  return name.substr(0, name.find_first_of("<("));
}

Error unknown_kernel(const std::string& name, const std::vector<std::string>& known) {
  if (known.empty())
    return plugin_error("there is no kernel \"{}\": it has no __global__ function", name);
  return plugin_error("there is no kernel \"{}\"; its kernels are: {}", name, join(known));
}

/// Drops spaces and the suffixes of numbers, so that "tile<64,float>" equals the demangler's
/// "tile<64u, float>".
std::string plain_spelling(std::string_view name) {
  std::string plain;
  bool in_number = false;
  bool in_word = false;
  for (const char letter : name) {
    const bool digit = letter >= '0' && letter <= '9';
    const bool wordy = name_letters.find(letter) != name_letters.npos;
    in_number = wordy && (in_number || (digit && !in_word));
    in_word = wordy;
    if (letter != ' ' && (!in_number || digit)) plain += letter;
  }
  return plain;
}

/// Whether a name from a job fits a kernel. It may leave out template arguments and parameters.
bool may_mean(const Declaration& wanted, const Declaration& kernel) {
  const bool has_name = plain_spelling(kernel.name) == plain_spelling(wanted.name) ||
                        kernel.name.starts_with(wanted.name + "<");
  if (!has_name || !wanted.parameters) return has_name;
  return kernel.parameters &&
         plain_spelling(join(*kernel.parameters)) == plain_spelling(join(*wanted.parameters));
}

}  // namespace

std::vector<std::string> probed_names(const ModuleRequest& request) {
  std::vector<std::string> names(request.kernels.begin(), request.kernels.end());
  names.insert(names.end(), request.variables.begin(), request.variables.end());
  std::erase_if(names, [](const std::string& name) { return name.starts_with("_Z"); });
  return names;
}

std::string probe_source(const std::vector<std::string>& names) {
  std::string source = fmt::format(
      // Without the pragma, C++11 gets a warning about the variable template.
      "\n\n#pragma nv_diag_suppress 3450\ntemplate <class KerndockType> __device__ char "
      "kerndock_type;\n#line 1 \"{}\"\n",
      probe_file);
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    if (name.empty() || name.find_first_of(";{}#\"\\/\r\n") != name.npos) {
      throw input_error("\"{}\" is not a C++ name", name);
    }
    // Parameters after the name choose among overloads.
    const Declaration declaration = parse_declaration(name);
    std::string cast;
    if (declaration.parameters) {
      cast = fmt::format("static_cast<void (*)({})>", join(*declaration.parameters));
    }
    source += fmt::format(
        "__device__ auto kerndock_name_{0} = {1}(&{2}); "
        "__device__ char* kerndock_type_{0} = &kerndock_type<decltype(kerndock_name_{0})>;\n",
        index, cast, declaration.name);
  }
  return source;
}

std::map<std::string, ResolvedName> read_probes(std::string_view ptx,
                                                const std::vector<std::string>& names) {
  std::map<std::string, ResolvedName> resolved;
  for (size_t index = 0; index < names.size(); ++index) {
    resolved[names[index]] = {initial_value(ptx, fmt::format("kerndock_name_{}", index)),
                              probed_type(ptx, fmt::format("kerndock_type_{}", index))};
  }
  return resolved;
}

std::set<std::string> declared_kernels(std::string_view text) {
  std::set<std::string> names;
  for (size_t at = text.find("__global__"); at != text.npos; at = text.find("__global__", at)) {
    // The name is the word before the first "(" that is no attribute such as __launch_bounds__.
    std::string_view name = "__";
    while (name.starts_with("__")) {
      at = text.find('(', at + 1);
      if (at == text.npos) break;
      const std::string_view before = text.substr(0, text.find_last_not_of(" \t\r\n", at - 1) + 1);
      name = before.substr(before.find_last_not_of(name_letters) + 1);
    }
    if (!name.empty() && at != text.npos) names.emplace(name);
  }
  return names;
}

std::string c_probe_source(const std::set<std::string>& names) {
  // A qualified name finds a declaration of kerndock_absent only if the source has none, and the
  // choice between the two functions sorts out templates and overloads.
  std::string source = fmt::format(
      "\n#line 1 \"{}\"\n"
      "struct KerndockProbe {{ template <class Kd> __device__ static Kd* kerndock_pass(Kd*); }};\n"
      "namespace kerndock_absent {{}} using namespace kerndock_absent;\n",
      c_probe_file);
  for (const std::string& name : names) {
    source += fmt::format(
        "#ifndef {0}\n"
        "namespace kerndock_absent {{ template <class> __device__ void {0}(); }}\n"
        "template <class Kd> __device__ auto kerndock_c_{0}(int) -> "
        "decltype(Kd::kerndock_pass(&::{0}));\n"
        "template <class Kd> __device__ char kerndock_c_{0}(long);\n"
        "__device__ char* kerndock_c_type_{0} = "
        "&kerndock_type<decltype(kerndock_c_{0}<KerndockProbe>(0))>;\n"
        "#endif\n",
        name);
  }
  return source;
}

std::map<std::string, ResolvedName> read_plain_kernels(std::string_view ptx) {
  std::map<std::string, ResolvedName> plain;
  std::set<std::string> overloaded;
  for (const KernelInfo& kernel : ptx::list_kernels(ptx)) {
    std::string type = demangle(kernel.name);
    const std::string name = parse_declaration(type).name;
    if (type == kernel.name) {
      const std::string probe = "kerndock_c_type_" + name;
      if (ptx.find(" " + probe + " = ") == ptx.npos) continue;
      type = probed_type(ptx, probe);
      if (!type.ends_with(')')) continue;
    }
    const bool is_new = plain.emplace(name, ResolvedName{kernel.name, type}).second;
    if (!is_new || name.ends_with('>')) overloaded.insert({name, without_arguments(name)});
  }
  std::erase_if(plain, [&](const auto& entry) { return overloaded.contains(entry.first); });
  return plain;
}

const KernelInfo& find_kernel(const std::string& name, const std::vector<KernelInfo>& kernels) {
  const Declaration wanted = parse_declaration(name);
  std::vector<const KernelInfo*> matches;
  std::vector<std::string> known;
  std::vector<std::string> alike;
  for (const KernelInfo& kernel : kernels) {
    if (kernel.name == name) return kernel;
    const std::string demangled = demangle(kernel.name);
    const Declaration own = parse_declaration(demangled);
    known.push_back(own.name);
    if (!may_mean(wanted, own) || std::ranges::count(alike, demangled) > 0) continue;
    matches.push_back(&kernel);
    alike.push_back(demangled);
  }
  if (matches.empty()) throw unknown_kernel(name, known);
  if (matches.size() > 1) throw plugin_error("\"{}\" could be any of: {}", name, join(alike, "; "));
  return *matches[0];
}

void refuse_unknown(const std::string& name, bool is_kernel, std::string_view ptx,
                    const std::set<std::string>& declared) {
  if (!is_kernel) throw plugin_error("it has no __constant__ or __device__ variable \"{}\"", name);
  const std::string wanted = without_arguments(name);
  std::vector<std::string> known;
  std::vector<std::string> alike;
  std::set<std::string> compiled;
  for (const KernelInfo& kernel : ptx::list_kernels(ptx)) {
    known.push_back(parse_declaration(demangle(kernel.name)).name);
    const std::string bare = without_arguments(known.back());
    compiled.insert(bare.substr(bare.rfind(':') + 1));
    if (bare == wanted) alike.push_back(demangle(kernel.name));
  }
  for (const std::string& other : declared) {
    if (compiled.contains(other)) continue;
    known.push_back(other + "<...>");
    if (other == wanted.substr(wanted.rfind(':') + 1)) alike.push_back(known.back());
  }
  if (alike.empty()) throw unknown_kernel(name, known);
  if (name == wanted) {
    throw plugin_error(
        "\"{}\" needs its template arguments, or its parameters' types, to tell which is meant: {}",
        name, join(alike, "; "));
  }
}

}  // namespace kerndock::loader
