#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "core/tensor.hpp"
#include "fusion/kernel.hpp"
#include "loader/plugin.hpp"

namespace kerndock::loader {

/// What a caller gives for one of an op's arguments.
struct ArgumentBinding {
  std::string place;                // for messages: "steps[1].args.b"
  std::string buffer;               // tensors under one name are one piece of memory
  std::optional<TensorType> type;   // an output without one is shaped by the op
  std::optional<Number> value;      // a parameter without one takes its default
  bool may_reshape = false;         // the op may give this output another shape
  std::optional<std::string> text;  // the value of a text, or the name of an enum's value
};

/// The launch that a job or an application asks for. The op chooses whatever is left out.
struct LaunchRequest {
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<size_t> shared;
  std::map<std::string, int64_t> tunables;
  /// The tunables, and the block, whose values were tuned for another size. They are dropped if the
  /// op refuses to run with them.
  std::set<std::string> guessed_tunables;
  bool is_block_guessed = false;
};

/// The least number of bytes that one run moves through memory, and the floating-point operations
/// that it does, if they are known.
struct Amounts {
  double bytes = 0;
  std::optional<double> flops;
};

/// An op with its dtypes, shapes and parameters settled, to be run any number of times.
class OpCall {
 public:
  /// Checks everything that can be checked without a device, and runs the op's `plan`. `given` has
  /// one entry for each of the op's arguments, in their order. The op must need no expansion.
  OpCall(PluginPtr plugin, const Op& op, std::span<const ArgumentBinding> given,
         const LaunchRequest& launch, std::string_view place);
  OpCall(const OpCall&) = delete;
  OpCall& operator=(const OpCall&) = delete;

  const Op& op() const { return op_; }
  const Plugin& plugin() const { return *plugin_; }
  const LaunchRequest& launch() const { return launch_; }
  const TensorType& type(size_t arg) const { return slots_[arg].type; }
  /// Returns the value of a parameter.
  Number value(size_t arg) const { return from_abi(slots_[arg].arg.value, type(arg).dtype); }
  const std::string& text(size_t arg) const { return slots_[arg].text; }
  Amounts amounts() const;

  /// Returns the op's function for one element, or null if it has none.
  const fusion::Element* element() const;
  /// Returns what the call computes, or nullopt if it cannot be fused. `buffers` names each of the
  /// op's arguments that is a tensor.
  std::optional<fusion::Graph> graph(std::span<const std::string> buffers) const;
  /// Makes run() use the element function wherever a fused step could.
  void prefer_element_function() { prefers_element_function_ = true; }

  /// Returns how a split step divides or combines a tensor, as the op's plan has left it.
  Role role(size_t arg) const {
    return slots_[arg].arg.has_own_rows != 0 ? Role::rows : op_.args[arg].role;
  }
  /// Returns how many rows above and below a row its result depends on, as the op's plan gave it.
  size_t halo() const { return halo_; }
  /// Tells the op which rows of a split step it has.
  void set_part(size_t first_row, size_t total_rows);

  void set_memory(size_t arg, void* data) { slots_[arg].arg.data = data; }
  /// Gives a strided argument the strides that go with the shape `type(arg)`. With none, it is
  /// dense, as it is to begin with.
  void set_strides(size_t arg, const Shape& strides);
  /// Tells the op where to write the real first extent of a bounded output.
  void set_extent_counter(size_t arg, int64_t* counter) { slots_[arg].arg.extent = counter; }

  /// Attaches the plugin and creates the op's state, so that the first run's time excludes that.
  void warm_up(device::Stream& stream);
  /// Enqueues the op on the memory that set_memory() gave. An op whose outputs are all empty is
  /// skipped.
  void run(device::Stream& stream);
  /// Runs the op's host reference. The tensors must be in host memory.
  void run_reference();

  /// Whether the op has refused the values that were tuned for another size, and run without them.
  bool has_dropped_guesses() const { return has_dropped_guesses_; }
  /// Returns the keys of the requested launch, such as "grid", that the last run did not read.
  std::vector<std::string> ignored_launch_keys() const;
  /// Returns the block that the op prefers, or zeros if it did not say. Returns nullopt unless the
  /// last run read the requested block.
  std::optional<kerndock_dim3> preferred_block() const;

 private:
  /// One argument as the plugin sees it, with the storage for its shape.
  struct Slot {
    TensorType type;
    std::array<int64_t, KERNDOCK_MAX_RANK> shape{};
    Shape strides;
    std::string text;
    kerndock_arg arg{};
  };

  /// Makes `declared_` from the slots.
  void group_items();
  /// Returns false if the launch has no guesses to drop.
  bool drop_guesses();
  /// run_once() and enqueue() are inlined, because the driver's launch takes longer for each stack
  /// frame that is open around it.
  [[gnu::always_inline]] inline void run_once(device::Stream& stream);
  [[gnu::always_inline]] inline void enqueue(Attachment& attachment, device::Stream& stream);
  void set_shape(size_t arg, const Shape& shape);
  void plan(std::span<const ArgumentBinding> given, std::string_view place);
  /// Refuses an output of an elementwise op that has another size than the op's other tensors.
  void require_one_size(std::span<const ArgumentBinding> given, std::string_view place) const;
  /// Fills the frame with the arguments, the tunables and the launch.
  void describe(CallFrame& frame) const;
  /// Returns the kernel that the host makes of the op's element function, or null if the op's own
  /// `run` serves on this device.
  const fusion::Kernel* host_made_kernel(const device::Info& device);
  void launch_host_made(const fusion::Kernel& kernel, device::Stream& stream);

  PluginPtr plugin_;
  const Op& op_;
  size_t variant_;
  LaunchRequest launch_;
  std::vector<Slot> slots_;
  std::vector<kerndock_arg*> pointers_;
  /// The arguments of the plugin's table. Lists and absent arguments have their slots in `groups_`.
  std::vector<kerndock_arg*> declared_;
  std::vector<Slot> groups_;
  std::vector<int64_t> tunables_;
  int64_t halo_ = 0;
  int64_t first_row_ = 0;
  int64_t total_rows_ = 0;
  bool has_work_ = true;
  bool has_dropped_guesses_ = false;
  std::optional<uint32_t> launch_read_;
  kerndock_dim3 preferred_block_{};
  bool prefers_element_function_ = false;
  std::unique_ptr<fusion::Kernel> host_made_kernel_;
};

}  // namespace kerndock::loader
