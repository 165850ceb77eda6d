#pragma once

#include <functional>
#include <optional>
#include <set>

#include "core/error.hpp"
#include "expr/evaluate.hpp"
#include "steps/variables.hpp"

namespace kerndock::steps {

/// The longest allowed chain of vars and buffers that are defined by one another.
inline constexpr size_t max_definition_depth = 500;

/// The buffers that expressions can see.
class BufferLookup {
 public:
  virtual ~BufferLookup() = default;
  /// Returns a buffer's current contents, or null if there is no such buffer.
  virtual SourcePtr source(std::string_view name) const = 0;
  /// Returns a buffer's contents before the steps, or null for a buffer that a step makes.
  virtual SourcePtr initial(std::string_view name) const = 0;
  virtual std::vector<std::string> names() const = 0;
};

/// Thrown while planning, when an expression reads an element that the steps have yet to compute.
struct NotYetKnown : std::exception {};

/// Returns the result of `body`, or nullopt if it throws NotYetKnown.
template <class Body>
auto if_known(const Body& body) -> std::optional<decltype(body())> {
  try {
    return body();
  } catch (const NotYetKnown&) {
    return std::nullopt;
  }
}

/// The named numbers that only some steps see, such as the indexes of the repeats around a step.
using Locals = std::vector<std::pair<std::string, Number>>;

/// Evaluates a job's expressions and texts at one moment of its planning or its run. An error's
/// message starts with the value's place in the job.
class Scope final : public expr::Scope {
 public:
  Scope(const Variables& variables, const BufferLookup& buffers, Locals locals = {})
      : variables_(variables), buffers_(buffers), locals_(std::move(locals)) {}

  std::optional<expr::Binding> find(std::string_view name) const override;
  SourcePtr initial(std::string_view buffer) const override;
  std::vector<std::string> names() const override;
  const Scope& for_subscripts() const override { return whole_ != nullptr ? *whole_ : *this; }

  /// Returns the scope of one part of a split step. Sizes and shapes are those of `part`, but
  /// elements still come from this scope, which must outlast the result.
  Scope for_part(const BufferLookup& part) const;
  /// Returns a scope with other buffers and further locals, which hide any locals of the same
  /// names.
  Scope with(const BufferLookup& buffers, Locals more) const;
  /// Returns a scope that adds to `names` each local that it is asked for, and the names in each
  /// expression that reads elements.
  Scope noting(std::set<std::string>& names) const;

  /// Whether `name` is a numeric var or an index.
  bool is_number(std::string_view name) const;

  Number number(const job::Value& value) const;
  int64_t integer(const job::Value& value) const;
  /// Evaluates an integer, and refuses a negative one.
  size_t count(const job::Value& value) const;
  std::vector<int64_t> integers(const std::vector<job::Value>& values) const;

  /// Expands each ${NAME} in a text. Text is needed before the steps, so it cannot use what they
  /// compute.
  std::string text(const job::Text& text) const;
  /// Expands a path and resolves it against the job's folder. If a setting supplies the whole path
  /// or its first folder, the path is relative to where that setting was given.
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

/// Whether an error's place is the definition of a var or a buffer.
inline bool is_in_definition(const Error& error) {
  const std::string_view message = error.what();
  return message.starts_with("vars.") || message.starts_with("buffers.");
}

/// Works like at(), but an error in a var's or a buffer's definition keeps only that innermost
/// place, so that a long chain of definitions does not make a long message.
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
