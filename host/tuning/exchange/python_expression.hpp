#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/space.hpp"

namespace kerndock::tuning {

/// What the Python in a T1 file may refer to.
struct PythonNames {
  std::vector<job::Parameter> parameters;
  std::vector<std::string> problem_size;  // expressions
};

/// Translates Python into a job's expression. Arithmetic is the same in both, so it only puts
/// numbers in place of ProblemSize[0] and of a parameter's max(), min() and len(), and comparisons
/// in place of `PARAMETER in LIST`.
expr::Expression python_expression(std::string_view text, const PythonNames& names);

}  // namespace kerndock::tuning
