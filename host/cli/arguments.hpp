#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kerndock::cli {

struct Arguments {
  std::string command;
  std::vector<std::string> jobs;
  std::string name;  // of a plugin, or of a new project

  bool json = false;
  std::string device = "auto";
  std::vector<std::string> plugin_dirs;
  std::string log_level = "info";

  std::vector<std::string> set;
  std::vector<std::string> sweep;
  std::string each;
  std::string trace;
  bool mpi = false;
  bool dry_run = false;
  bool sanitize = false;
  std::optional<double> timeout;
  std::optional<size_t> memory_limit;
  bool plain_c = false;
};

/// Nothing if help or the version was asked for, and has been printed.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace kerndock::cli
