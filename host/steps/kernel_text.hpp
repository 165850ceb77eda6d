#pragma once

#include "core/config.hpp"
#include "loader/modules/compiler.hpp"
#include "steps/scope.hpp"

// The parts of a module step that become C++ text, with the job's vars put in.
namespace kerndock::steps {

/// A template argument may be an expression, or a text var that holds a type.
std::string kernel_name(const job::Text& kernel, const Variables& variables, const Scope& scope);

/// The step's options after the job's. A define that is an expression of vars takes its value.
loader::CompileOptions compile_options(const job::CompileOptions& of_job,
                                       const job::CompileOptions& of_step, const Scope& scope);

/// Makes a macro of each tuned parameter that does not appear in the kernel's name.
void define_tuned(const Config& config, const std::string& kernel, loader::CompileOptions& options);

/// With the value of each tuned parameter in the place of its ${NAME}.
job::Text with_tuned_vars(job::Text text, const Config& config);

/// The same, and each tuned parameter that is text is written out where it stands bare too.
job::Text with_tuned_text(const job::Text& kernel, const Config& config);

}  // namespace kerndock::steps
