#include "loader/attachment.hpp"

#include <gtest/gtest.h>

#include "platform/thread_pool.hpp"
#include "support/copy_plugin.hpp"

namespace kerndock::test {
namespace {

TEST(Attachment, DestroysEveryOpsStateEvenIfDestroyingOneFails) {
  CopyPlugin plugin;
  for (kerndock_op* op : {&plugin.rows, &plugin.whole}) {
    op->create = [](kerndock_call*) -> kerndock_status { return KERNDOCK_OK; };
    op->destroy = [](kerndock_call* call) -> kerndock_status {
      ++*static_cast<std::atomic<int>*>(const_cast<void*>(call->op_data));
      return KERNDOCK_FAILED;
    };
  }
  const loader::Table table = loader::read_table(&plugin.table, "mine");
  platform::ThreadPool pool(1);
  const auto emu = device::open(device::emu_info(), pool);
  {
    loader::Attachment attachment(table, nullptr, emu->stream());
    for (const loader::Op& op : table.ops) attachment.state(op, emu->stream());
  }
  EXPECT_EQ(plugin.calls_of_rows, 1);
  EXPECT_EQ(plugin.calls_of_whole, 1);
}

}  // namespace
}  // namespace kerndock::test
