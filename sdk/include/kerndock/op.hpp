#pragma once

#include <functional>
#include <kerndock/detail/op_entry.hpp>
#include <kerndock/detail/parameter.hpp>
#include <type_traits>
#include <utility>

namespace kerndock {
namespace detail {

template <class... Args, size_t... Index, class Function, class... Leading>
void unpack(const kerndock_call& call, std::index_sequence<Index...>, Function& function,
            Leading&... leading) {
  function(leading..., Parameter<Args>::from(*call.args[Index])...);
}

/// Names the parameters of a function or a lambda, so that Op can deduce its own from them.
template <class Function>
using SignatureOf = std::type_identity<decltype(std::function(std::declval<Function>()))>;

}  // namespace detail

/// Describes an op whose function is `void(Call&, Args...)`.
template <class... Args>
class Op {
 public:
  template <class Function>
  Op(detail::OpEntry& entry, Function function,
     std::type_identity<std::function<void(Call&, Args...)>> /*signature*/)
      : entry_(entry), variant_(entry.variants.size()) {
    const auto run = [function = std::move(function)](Call& call) mutable {
      detail::unpack<Args...>(call.raw(), std::index_sequence_for<Args...>{}, function, call);
    };
    entry.variants.push_back({{detail::Parameter<Args>::signature...}, run, {}});
  }

  /// Names the arguments, in order.
  template <class... Names>
  Op& args(const Names&... names) {
    static_assert(sizeof...(Names) == sizeof...(Args),
                  "give one name for each argument after Call&");
    entry_.args = {Arg(names)...};
    return *this;
  }

  Op& doc(std::string text) {
    entry_.doc = std::move(text);
    return *this;
  }

  /// Checks shapes and shapes the outputs. Without it, they take the shape of the first input.
  Op& plan(std::function<void(Plan&)> function) {
    entry_.plan = std::move(function);
    return *this;
  }

  /// The same computation in plain host code. It takes the op's arguments without the Call.
  Op& reference(const std::function<void(Args...)>& function) {
    entry_.variants[variant_].reference = [function](kerndock_call& raw) {
      detail::unpack<Args...>(raw, std::index_sequence_for<Args...>{}, function);
    };
    return *this;
  }

  /// A choice that `kerndock tune` makes and Call::tunable gives. The first value is the default.
  Op& tunable(const std::string& name, std::vector<int64_t> values, std::string doc = {}) {
    entry_.tunables[name] = {std::move(values), std::move(doc)};
    return *this;
  }

  /// Counts one run's floating-point operations, for `kerndock bench`. A multiply-add is two.
  Op& flops(std::function<double(const Plan&)> function) {
    entry_.flops = std::move(function);
    return *this;
  }

  /// Arguments for `kerndock validate` to try, as JSON: `R"({"x": [4, 64], "heads": 2})"`.
  Op& example(std::string json) {
    entry_.examples.insert(std::move(json));
    return *this;
  }

  /// Names the op of this plugin that computes the gradient. plugin.h says what that takes.
  Op& gradient(std::string op) {
    entry_.gradient = std::move(op);
    return *this;
  }

  /// Keeps a default-constructed `T` for each device, which Call::state returns.
  template <class T>
  Op& state() {
    entry_.create = []() -> void* { return new T(); };
    entry_.destroy = [](void* state) { delete static_cast<T*>(state); };
    return *this;
  }

  /// A host without this feature refuses the op. `feature` must be a literal.
  Op& needs(const char* feature) {
    entry_.features.push_back(feature);
    return *this;
  }

  // plugin.h says what each of these promises.
  Op& in_place() { return set(KERNDOCK_IN_PLACE); }
  Op& capturable() { return set(KERNDOCK_CAPTURABLE); }
  Op& elementwise() { return set(KERNDOCK_ELEMENTWISE); }
  Op& splits() { return set(KERNDOCK_SPLITS); }
  Op& gpu_only() { return set(KERNDOCK_GPU_ONLY); }

 private:
  Op& set(uint32_t flag) {
    entry_.flags |= flag;
    return *this;
  }

  detail::OpEntry& entry_;
  size_t variant_;
};

}  // namespace kerndock
