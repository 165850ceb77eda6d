#include "loader/table.hpp"

#include <cstddef>

#include "support/copy_plugin.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

struct PluginTable : testing::Test {
  loader::Table read() const { return loader::read_table(&plugin.table, "mine"); }
  auto reading() const {
    return [this] { read(); };
  }

  CopyPlugin plugin;
};

TEST_F(PluginTable, NamesItsOpsAfterThePluginsFile) {
  const loader::Table table = read();
  EXPECT_EQ(table.version, "1.2.3");
  ASSERT_EQ(table.ops.size(), 2);
  EXPECT_EQ(table.ops[0].full_name, "mine.rows");
  ASSERT_EQ(table.ops[0].args.size(), 2);
  EXPECT_EQ(table.ops[0].args[1].kind, loader::ArgKind::out);
  EXPECT_THAT(table.ops[0].args[1].dtypes, testing::ElementsAre(DType::float32));
}

TEST_F(PluginTable, ElementwiseImpliesTheOtherPromises) {
  const loader::Table table = read();
  const loader::Op& rows = table.ops[0];
  const loader::Op& whole = table.ops[1];
  EXPECT_TRUE(rows.in_place && rows.capturable && rows.splits);
  EXPECT_FALSE(whole.in_place || whole.capturable || whole.splits);
}

TEST_F(PluginTable, FieldsBeyondAShorterStructReadAsZero) {
  plugin.rows.doc = "beyond the end";
  plugin.rows.struct_size = offsetof(kerndock_op, doc);
  const loader::Table table = read();
  EXPECT_EQ(table.ops[0].doc, "");
  EXPECT_EQ(table.ops[0].data, nullptr);
}

TEST_F(PluginTable, AnOpThatNeedsAnUnknownFeatureLeavesTheOthersUsable) {
  const std::array<const char*, 3> features{"scratch", "teleport", nullptr};
  plugin.rows.features = features.data();
  const loader::Table table = read();
  EXPECT_THAT(table.ops[0].missing_features, testing::ElementsAre("teleport"));
  EXPECT_EQ(table.ops[0].run, nullptr);
  EXPECT_NE(table.ops[1].run, nullptr);
}

TEST_F(PluginTable, AnotherMajorVersionIsRefused) {
  plugin.table.abi_version = (KERNDOCK_ABI_MAJOR + 1) << 16;
  EXPECT_THAT(reading(), fails_with("built for ABI", "update Kerndock"));
}

TEST_F(PluginTable, TwoOpsOfOneNameAreRefused) {
  plugin.whole.name = "rows";
  EXPECT_THAT(reading(), fails_with("two ops are named \"rows\""));
}

TEST_F(PluginTable, AFaultyArgumentIsNamedWithItsOp) {
  plugin.x.flags = KERNDOCK_BOUNDED;
  EXPECT_THAT(reading(), fails_with("op \"rows\"", "argument 0", "only an output can be bounded"));
}

}  // namespace
}  // namespace kerndock::test
