#pragma once

#include "core/config.hpp"
#include "loader/modules/compiler.hpp"
#include "steps/scope.hpp"

// Builds the parts of a module step that become C++ text, with the job's vars filled in.
namespace kerndock::steps {

/// Returns the kernel's name with its template arguments evaluated. An argument may be an
/// expression, or a text var that holds a type.
std::string kernel_name(const job::Text& kernel, const Variables& variables, const Scope& scope);

/// Merges the job's compile options with the step's, which come after them. A define that is an
/// expression of vars takes the expression's value.
loader::CompileOptions compile_options(const job::CompileOptions& of_job,
                                       const job::CompileOptions& of_step, const Scope& scope);

/// Makes a macro of each tuned parameter that does not appear in the kernel's name.
void define_tuned(const Config& config, const std::string& kernel, loader::CompileOptions& options);

/// Returns `text` with each tuned parameter's value in place of its ${NAME}.
job::Text with_tuned_vars(job::Text text, const Config& config);

/// Does what with_tuned_vars() does, and also replaces the bare name of each tuned parameter whose
/// value is text.
job::Text with_tuned_text(const job::Text& kernel, const Config& config);

}  // namespace kerndock::steps
