#pragma once

#include <initializer_list>
#include <string>

#include "harness/case.hpp"

namespace kerndock::differential {

/// A pattern (see expand) for a few instructions, each expansion of which is a case.
///
///   <u32          the next operand            >f32     the next result
///   <u32/shift    one within a domain         >f32*4   four of them, between commas
///   name # ...    the case's name, where its first word will not do
///
/// The registers and addresses of wrap_in_kernel are at hand. A block has 128 threads, or all.
struct Form {
  Form(const char* text) : pattern(text) {}
  Form(std::string text, uint32_t threads, Tolerance allowed = {})
      : pattern(std::move(text)), rows(threads), tolerance(allowed) {}

  std::string pattern;
  /// By default, enough for every pair of edge values and as many random rows.
  uint32_t rows = 0;
  Tolerance tolerance;
};

void add_cases(Cases& cases, const Form& form, Target target = {});
Cases cases_of(std::initializer_list<Form> forms, Target target = {});

}  // namespace kerndock::differential
