#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "job/job.hpp"

namespace kerndock::steps {

/// Vars given from outside the job, as with --set.
struct Settings {
  std::map<std::string, std::string> values;
  std::filesystem::path folder;  // what paths among them are relative to
  /// The value that --each gives a file to. It and its stem are text, and a job needs only one.
  std::string each;
  /// What messages put before NAME=VALUE.
  std::string option = "--set";
};

/// The names that some expressions use, directly or through vars.
struct Mentions {
  std::set<std::string> names;
  bool elements = false;  // whether one of them looks into a buffer
};

/// A job's vars, with the settings applied. A var is worked out where it is used, so it may speak
/// of a repeat's index or of a buffer that a step makes.
class Variables {
 public:
  struct Var {
    std::string place;
    std::optional<expr::Expression> expression;
    std::optional<std::string> text;  // a setting that the job does not declare may have both
    bool is_setting = false;
    mutable bool is_known = true;  // declared, or asked for
  };

  Variables(const job::Job& job, const Settings& settings);

  const Var* find(std::string_view name) const;
  const std::map<std::string, Var, std::less<>>& all() const { return vars_; }
  const std::filesystem::path& job_folder() const { return job_folder_; }
  const std::filesystem::path& settings_folder() const { return settings_folder_; }
  const std::string& settings_option() const { return settings_option_; }

  void collect(const expr::Expression& expression, Mentions& into) const;

  /// Refuses a setting that the job neither declares nor has used.
  void refuse_unknown_settings() const;

 private:
  std::map<std::string, Var, std::less<>> vars_;
  std::filesystem::path job_folder_;
  std::filesystem::path settings_folder_;
  std::string settings_option_;
};

}  // namespace kerndock::steps
