#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/error.hpp"
#include "loader/modules/compiler.hpp"
#include "platform/input_file.hpp"
#include "platform/narrow_name.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "platform/system.hpp"
#include "platform/temp_folder.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

bool is_architecture(const std::string& option) {
  return option.starts_with("-arch=") || option.starts_with("--gpu-architecture=");
}

/// Makes one word of "-arch" and its value.
std::vector<std::string> given_options(const Unit& unit) {
  std::vector<std::string> options;
  for (const std::string& option : unit.options) {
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

std::vector<std::string> full_options(const Unit& unit) {
  std::vector<std::string> options = given_options(unit);
  if (!unit.target.machine_code) std::erase_if(options, is_architecture);
  const auto has = [&](std::string_view short_form, std::string_view long_form) {
    return std::ranges::any_of(options, [&](const std::string& option) {
      return option.starts_with(short_form) || option.starts_with(long_form);
    });
  };
  if (std::ranges::none_of(options, is_architecture)) {
    options.push_back(fmt::format("-arch={}_{}", unit.target.machine_code ? "sm" : "compute",
                                  unit.target.capability));
  }
  if (!has("-std", "--std")) options.emplace_back("-std=c++20");
  if (!has("-G", "--device-debug") && !has("-lineinfo", "--generate-line-info"))
    options.emplace_back("-lineinfo");
  return options;
}

Compiled compile_with_nvcc(const Toolkit& toolkit, const Unit& unit, const fs::path& scratch) {
  const platform::TempFolder temporary(scratch);
  const fs::path& folder = temporary.path();
  platform::write_file(folder / "module.cu", unit.text);
  const fs::path ptx = folder / "module.ptx";
  const fs::path cubin = folder / "module.cubin";

  platform::Command command{
      *toolkit.nvcc, full_options(unit), {{platform::temporary_folder_variable, folder.string()}}};
  std::vector<std::string>& words = command.arguments;
  if (unit.target.machine_code) {
    words.insert(words.end(),
                 {"-cubin", "-o", cubin.string(), "--keep", "--keep-dir", folder.string()});
  } else {
    words.insert(words.end(), {"-ptx", "-o", ptx.string()});
  }
  words.insert(words.end(),
               {"--expt-relaxed-constexpr", "--extended-lambda", (folder / "module.cu").string()});
  // nvcc hands its arguments to a shell, so the user's folders go by links with plain names.
  std::vector<fs::path> links;
  for (const fs::path& include_dir : unit.include_dirs) {
    if (platform::is_windows) {  // where a link needs a privilege
      words.push_back("-I" + platform::narrow_name(include_dir));
      continue;
    }
    links.push_back(folder / fmt::format("include{}", links.size()));
    fs::create_directory_symlink(include_dir, links.back());
    words.push_back("-I" + links.back().string());
  }

  const platform::ProgramResult result = platform::run_program(command);
  Compiled compiled{"nvcc", result.output};
  if (result.succeeded) compiled.ptx = platform::read_file(ptx);
  if (result.succeeded && unit.target.machine_code) compiled.cubin = platform::read_file(cubin);
  for (size_t index = 0; index < links.size(); ++index) {
    const std::string real = (unit.include_dirs[index] / "").string();
    boost::replace_all(compiled.log, (links[index] / "").string(), real);
    if (real.find_first_of("\"\\\n") == real.npos) {
      boost::replace_all(compiled.ptx, (links[index] / "").string(), real);
    }
  }
  return compiled;
}

}  // namespace kerndock::loader
