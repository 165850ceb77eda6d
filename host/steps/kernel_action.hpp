#pragma once

#include "core/config.hpp"
#include "loader/modules/module.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// For a module step that is compiled from something which changes as the steps run.
Error compiled_too_early(const job::Step& step);

/// A job's modules. Steps with the same file and options share one, and so its variables; it is
/// compiled once all of them have said what they need of it.
class Modules {
 public:
  /// `step` must outlast the action, which can be bound after load().
  std::unique_ptr<Action> add(const job::Step& step, const job::Job& job,
                              const Variables& variables, const Scope& outer,
                              const Config& config = {});

  /// Those that have been added to since the last time.
  void load(const loader::ModuleContext& context);

  struct Entry {
    std::string place;
    loader::ModuleRequest request;
    std::optional<loader::Module> module;
    bool is_current = false;
  };

 private:
  std::map<std::pair<std::filesystem::path, loader::CompileOptions>, std::shared_ptr<Entry>>
      entries_;
};

}  // namespace kerndock::steps
