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
  /// The folder that paths among the values are relative to.
  std::filesystem::path folder;
  /// The name of the setting that --each gives a file to. That setting and its NAME_stem are text,
  /// and a job needs to use only one of the two.
  std::string each;
  /// The option that messages show before NAME=VALUE.
  std::string option = "--set";
};

/// The names that some expressions use, directly or through vars.
struct Mentions {
  std::set<std::string> names;
  /// Whether any of the expressions reads a buffer's elements.
  bool elements = false;
};

/// A job's vars, with the settings applied. A var is evaluated where it is used, so it may refer to
/// a repeat's index or to a buffer that a step makes.
class Variables {
 public:
  /// One var, which is a numeric expression or a text.
  struct Var {
    std::string place;
    std::optional<expr::Expression> expression;
    /// A setting that the job does not declare may have both an expression and a text.
    std::optional<std::string> text;
    bool is_setting = false;
    /// Whether the job declares the var or has looked it up.
    mutable bool is_known = true;
  };

  Variables(const job::Job& job, const Settings& settings);

  const Var* find(std::string_view name) const;
  const std::map<std::string, Var, std::less<>>& all() const { return vars_; }
  const std::filesystem::path& job_folder() const { return job_folder_; }
  const std::filesystem::path& settings_folder() const { return settings_folder_; }
  const std::string& settings_option() const { return settings_option_; }

  /// Adds the names that `expression` uses, directly or through vars, to `into`.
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
