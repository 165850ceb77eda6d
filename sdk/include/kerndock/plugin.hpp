/// The one header that a C++ plugin includes.
#pragma once

#include <cstdint>
#include <deque>
#include <kerndock/op.hpp>

// kerndock_add_plugin defines these.
#ifndef KERNDOCK_TARGETS
#define KERNDOCK_TARGETS "other GPUs"
#endif
#ifndef KERNDOCK_OP_FLAGS
#define KERNDOCK_OP_FLAGS 0
#endif

namespace kerndock {
namespace detail {

template <auto Function, class Signature = decltype(Function)>
struct ElementwiseOp;

}  // namespace detail

/// What the body of KERNDOCK_PLUGIN can call.
class PluginTable {
 public:
  /// Adds an op. Adding another function under the same name gives the op more dtypes.
  template <class Function>
  auto op(const std::string& name, Function function) {
    return Op(entry(name), std::move(function), detail::SignatureOf<Function>());
  }

  /// Adds an elementwise op, given a `__host__ __device__` function of one element of each input:
  /// `elementwise<add<T>>("add").args("a", "b", "out")`. elementwise.cuh explains it.
  template <auto Function>
  auto elementwise(const std::string& name) {
    return detail::ElementwiseOp<Function>::describe(entry(name));
  }

  /// `each<float, double>([&]<class T>() { op("add", add<T>)...; })`
  template <class... Types, class Body>
  static void each(Body body) {
    (body.template operator()<Types>(), ...);
  }

  void doc(std::string text) { doc_ = std::move(text); }

  static Arg tensor(const char* name) { return name; }
  static Arg param(const char* name) { return name; }
  template <class T>
  static Arg param(const char* name, T default_value) {
    return Arg(name).or_else(default_value);
  }
  template <class T>
  static Arg param(const char* name, std::initializer_list<T> default_items) {
    return Arg(name).or_else(default_items);
  }

 protected:
  template <class Describe>
  void build(const char* name, const char* version, Describe describe) noexcept {
    table_ = {sizeof table_, KERNDOCK_ABI_VERSION, name, version};
    try {
      describe();
      for (detail::OpEntry& each_op : entries_) ops_.push_back(each_op.finish());
    } catch (const std::exception& error) {
      problem_ = error.what();
      table_.problem = problem_.c_str();
    }
    table_.ops = ops_.data();
    table_.op_count = ops_.size();
    table_.doc = doc_.c_str();
    table_.attach = [](kerndock_call* call) {
      return bridge::enter(call, [](kerndock_call& on) { bridge::attach(on, KERNDOCK_TARGETS); });
    };
  }

  kerndock_plugin table_{};

 private:
  detail::OpEntry& entry(const std::string& name) {
    for (detail::OpEntry& known : entries_) {
      if (known.name == name) return known;
    }
    detail::OpEntry& added = entries_.emplace_back();
    added.name = name;
    added.flags = KERNDOCK_OP_FLAGS;
    return added;
  }

  std::string doc_;
  std::string problem_;
  std::deque<detail::OpEntry> entries_;
  std::vector<const kerndock_op*> ops_;
};

}  // namespace kerndock

#ifdef __CUDACC__
#include <kerndock/elementwise.cuh>
#endif

/// Defines plugin_entry. The braces that follow describe the ops; one file of a plugin has this.
#define KERNDOCK_PLUGIN(name, version)                                 \
  namespace {                                                          \
  struct KerndockPlugin : kerndock::PluginTable {                      \
    KerndockPlugin() {                                                 \
      build(#name, version, [this] { describe(); });                   \
    }                                                                  \
    const kerndock_plugin* table() const { return &table_; }           \
    void describe();                                                   \
  };                                                                   \
  }                                                                    \
  const kerndock_plugin* plugin_entry(uint32_t /*host_abi_version*/) { \
    static const KerndockPlugin plugin;                                \
    return plugin.table();                                             \
  }                                                                    \
  void KerndockPlugin::describe()
