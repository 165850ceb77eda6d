#pragma once

#include "plan/plan.hpp"

// The files that a job reads and writes, and the rules that keep its outputs from destroying them.
namespace kerndock::plan {

struct JobFile {
  /// Only an input may be replaced by an output. A header is any file that a module includes.
  enum class Role { job, plugin, module, header, expected, input, output };

  Role role = Role::input;
  std::filesystem::path path;

  bool is_protected() const { return role != Role::input && role != Role::output; }
};

/// Such as "a check's expected file".
std::string_view describe(JobFile::Role role);

struct JobFiles {
  std::vector<JobFile> files;
  /// False if some path could not be worked out.
  bool is_complete = true;
};

/// Adds the files that the job's text names, without reading any of them. That leaves out the
/// headers, and any path that depends on a buffer.
void add_named_files(const job::Job& job, const steps::Settings& settings,
                     const std::vector<std::filesystem::path>& plugin_dirs, JobFiles& list);

/// Adds the files that a plan uses, except for the headers.
void add_planned_files(const Plan& plan, const std::vector<std::filesystem::path>& plugin_dirs,
                       JobFiles& list);

/// Notes in each output what it replaces, and has an archive that the job reads updated rather than
/// written anew. Refuses an output that would replace a protected file, or an input of which the
/// job reads only a part. `known` has the files that the plan does not: the job's and the headers.
void guard_read_files(Plan& plan, const std::vector<std::filesystem::path>& plugin_dirs,
                      JobFiles known);

}  // namespace kerndock::plan
