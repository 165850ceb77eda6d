#pragma once

#include "plan/plan.hpp"

// The files that a job reads and writes, and the rules that keep its outputs from destroying them.
namespace kerndock::plan {

/// A file that a job uses, and what it is to the job.
struct JobFile {
  /// An output may replace an input, but no other file that the job reads. A header is any file
  /// that a module includes.
  enum class Role { job, plugin, library, module, header, expected, input, output };

  Role role = Role::input;
  std::filesystem::path path;

  bool is_protected() const { return role != Role::input && role != Role::output; }
};

/// Describes a role for messages, as in "a check's expected file".
std::string_view describe(JobFile::Role role);

/// A list of the files that a job uses.
struct JobFiles {
  std::vector<JobFile> files;
  /// This is false if some path could not be evaluated.
  bool is_complete = true;
};

/// Adds the files that the job's text names, without reading any of them. That leaves out the
/// headers, and any path that depends on a buffer.
void add_named_files(const job::Job& job, const steps::Settings& settings,
                     const std::vector<std::filesystem::path>& plugin_dirs, JobFiles& list);

/// Adds the files that a plan uses, except for the headers.
void add_planned_files(const Plan& plan, const std::vector<std::filesystem::path>& plugin_dirs,
                       JobFiles& list);

/// Notes in each output what it replaces, and arranges for an archive that the job reads to be
/// updated rather than written anew. Refuses an output that would replace a protected file, or an
/// input of which the job reads only a part. `known` holds the files that the plan does not list:
/// the job's own file and the headers.
void guard_read_files(Plan& plan, const std::vector<std::filesystem::path>& plugin_dirs,
                      JobFiles known);

}  // namespace kerndock::plan
