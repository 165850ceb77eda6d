#pragma once

#include <kerndock/plugin.h>

#include <array>
#include <atomic>

namespace kerndock::test {

/// The table of a plugin whose two ops copy the float32 tensor "x" to "out", and count their calls.
/// "rows" is elementwise, so it can be split and recorded. "whole" promises nothing.
struct CopyPlugin {
  CopyPlugin() = default;
  CopyPlugin(const CopyPlugin&) = delete;
  CopyPlugin& operator=(const CopyPlugin&) = delete;

  static kerndock_status copy(kerndock_call* call) {
    ++*static_cast<std::atomic<int>*>(const_cast<void*>(call->op_data));
    const kerndock_arg& x = *call->args[0];
    uint64_t bytes = sizeof(float);
    for (int64_t axis = 0; axis < x.rank; ++axis) bytes *= x.shape[axis];
    return call->host->copy(call, call->args[1]->data, x.data, bytes);
  }

  std::atomic<int> calls_of_rows = 0;
  std::atomic<int> calls_of_whole = 0;

  kerndock_dtype dtype{KERNDOCK_FLOAT, 32, 1};
  kerndock_arg_info x{sizeof(kerndock_arg_info), KERNDOCK_IN, "x", &dtype};
  kerndock_arg_info out{sizeof(kerndock_arg_info), KERNDOCK_OUT, "out", &dtype};
  std::array<const kerndock_arg_info*, 2> args{&x, &out};
  kerndock_op rows{sizeof(kerndock_op), KERNDOCK_ELEMENTWISE, "rows", args.data(), 2, 1, copy, "",
                   &calls_of_rows};
  kerndock_op whole{sizeof(kerndock_op), 0, "whole", args.data(), 2, 1, copy, "", &calls_of_whole};
  std::array<const kerndock_op*, 2> ops{&rows, &whole};
  kerndock_plugin table{
      sizeof(kerndock_plugin), KERNDOCK_ABI_VERSION, "copy", "1.2.3", ops.data(), 2};
};

}  // namespace kerndock::test
