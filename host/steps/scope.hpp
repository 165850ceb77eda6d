#pragma once

#include <functional>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "expr/evaluate.hpp"
#include "steps/variables.hpp"

namespace kerndock::steps {

inline constexpr size_t max_definition_depth = 500;

/// The buffers that expressions can see.
class BufferLookup {
 public:
  virtual ~BufferLookup() = default;
  /// Null if there is no such buffer.
  virtual SourcePtr source(std::string_view name) const = 0;
  /// Null for a buffer that a step makes.
  virtual SourcePtr initial(std::string_view name) const = 0;
  virtual std::vector<std::string> names() const = 0;
};

/// Thrown while planning, on reading an element that only the steps will tell.
struct NotYetKnown : std::exception {};

/// What `body` gives, unless that depends on such an element.
template <class Body>
auto if_known(const Body& body) -> std::optional<decltype(body())> {
  try {
    return body();
  } catch (const NotYetKnown&) {
    return std::nullopt;
  }
}

/// The indexes of the repeats around a step.
using Locals = std::vector<std::pair<std::string, Number>>;

/// Evaluates a job's values at one moment; errors start with the value's place.
class Scope final : public expr::Scope {
 public:
  Scope(const Variables& variables, const BufferLookup& buffers, Locals locals = {})
      : variables_(variables), buffers_(buffers), locals_(std::move(locals)) {}

  std::optional<expr::Binding> find(std::string_view name) const override;
  SourcePtr initial(std::string_view buffer) const override;
  std::vector<std::string> names() const override;
  const Scope& for_subscripts() const override { return whole_ != nullptr ? *whole_ : *this; }

  /// The scope of one part of a split step: sizes and shapes are those of `part`, but elements
  /// still come from this scope, which must outlast the result.
  Scope for_part(const BufferLookup& part) const;
  /// With other buffers, and further locals that hide any of the same names.
  Scope with(const BufferLookup& buffers, Locals more) const;
  /// The same, but it adds to `names` each local that it is asked for, and the names in each
  /// expression that reads elements.
  Scope noting(std::set<std::string>& names) const;

  /// Whether `name` is a numeric var or an index.
  bool is_number(std::string_view name) const;

  Number number(const job::Value& value) const;
  int64_t integer(const job::Value& value) const;
  /// An integer that is not negative.
  size_t count(const job::Value& value) const;
  std::vector<int64_t> integers(const std::vector<job::Value>& values) const;

  /// Text is needed before the steps, so it cannot wait for what they compute.
  std::string text(const job::Text& text) const;
  /// Relative to the job; but a setting that is the whole path, or its first folder, is relative to
  /// where it was given.
  std::filesystem::path path(const job::Text& text) const;

  /// Runs the definition of a var or a buffer, and refuses one that leads back to itself.
  void define(std::string_view name, const std::function<void()>& definition) const;

 private:
  std::string expand(std::string_view text) const;
  std::string text_of(const std::string& name) const;

  const Variables& variables_;
  const BufferLookup& buffers_;
  Locals locals_;
  const Scope* whole_ = nullptr;
  std::set<std::string>* noted_ = nullptr;
  mutable std::map<std::string, Number, std::less<>> known_;
  mutable std::map<std::string, std::string, std::less<>> known_texts_;
  mutable std::vector<std::string> defining_;
};

inline bool is_in_definition(const Error& error) {
  const std::string_view message = error.what();
  return message.starts_with("vars.") || message.starts_with("buffers.");
}

/// As at(), but an error in a var's or a buffer's definition keeps only that innermost place, so
/// that a long chain of definitions does not make a long message.
template <class Body>
decltype(auto) at_definition(std::string_view place, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    if (is_in_definition(error)) throw;
    throw Error(error.kind(), fmt::format("{}: {}", place, error.what()));
  }
}

}  // namespace kerndock::steps
