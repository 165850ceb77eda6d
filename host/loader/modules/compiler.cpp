#include "loader/modules/compiler.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::loader {
namespace {

bool is_architecture(const std::string& option) {
  return option.starts_with("-arch=") || option.starts_with("--gpu-architecture=");
}

/// Returns -arch for a target. sm_90 becomes sm_90a, which has `wgmma` and runs on the same GPUs.
std::string architecture_option(CompileTarget target) {
  return fmt::format("-arch={}_{}{}", target.machine_code ? "sm" : "compute", target.capability,
                     target.capability == 90 ? "a" : "");
}

/// Makes one word of "-arch" and its value, and refuses -gencode.
std::vector<std::string> given_options(const std::vector<std::string>& words) {
  std::vector<std::string> options;
  for (const std::string& option : words) {
    if (option.starts_with("-gencode") || option.starts_with("--generate-code")) {
      throw input_error("leave {} out of \"options\": a module is compiled for the job's device",
                        option);
    }
    if (!options.empty() && (options.back() == "-arch" || options.back() == "--gpu-architecture")) {
      options.back() += "=" + option;
    } else {
      options.push_back(option);
    }
  }
  return options;
}

}  // namespace

TranslationUnit within_capabilities(TranslationUnit unit, std::vector<int> known) {
  const int wanted = unit.target.capability;
  const auto option = std::ranges::find(unit.flags.others, architecture_option({wanted, true}));
  std::erase_if(known, [&](int capability) { return capability > wanted; });
  if (option == unit.flags.others.end() || known.empty()) return unit;
  const int newest = std::ranges::max(known);
  if (newest == wanted) return unit;
  *option = fmt::format("-arch=compute_{}", newest);
  unit.target.machine_code = false;
  return unit;
}

void add_default_flags(CompilerFlags& flags, CompileTarget target) {
  std::vector<std::string>& options = flags.others;
  options = given_options(options);
  if (!target.machine_code) std::erase_if(options, is_architecture);
  const auto has = [&](std::string_view short_form, std::string_view long_form) {
    return std::ranges::any_of(options, [&](const std::string& option) {
      return option.starts_with(short_form) || option.starts_with(long_form);
    });
  };
  if (std::ranges::none_of(options, is_architecture)) {
    options.push_back(architecture_option(target));
  }
  if (!has("-std", "--std")) options.emplace_back("-std=c++20");
  if (!has("-G", "--device-debug") && !has("-lineinfo", "--generate-line-info"))
    options.emplace_back("-lineinfo");
}

}  // namespace kerndock::loader
