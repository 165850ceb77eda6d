#include "cases/scaffold.hpp"

#include <fmt/core.h>

#include "harness/random.hpp"

namespace kerndock::differential {
namespace {

constexpr const char* kernel = R"({header}
.address_size 64
{declarations}
.visible .entry test(.param .u64 operands, .param .u64 results, .param .u64 scratch{parameter}){cluster}
{{
.reg .pred %p<8>;
.reg .b16 %h<8>;
.reg .b32 %r<32>, %thread, %block, %row;
.reg .f32 %f<32>;
.reg .b64 %d<8>, %cells;
{registers}mov.u32 %r0, %tid.z;
mov.u32 %r1, %tid.y;
mov.u32 %r2, %tid.x;
mad.lo.u32 %thread, %r0, {block_y}, %r1;
mad.lo.u32 %thread, %thread, {block_x}, %r2;
mov.u32 %r0, %ctaid.z;
mov.u32 %r1, %ctaid.y;
mov.u32 %r2, %ctaid.x;
mad.lo.u32 %block, %r0, {grid_y}, %r1;
mad.lo.u32 %block, %block, {grid_x}, %r2;
mad.lo.u32 %row, %block, {threads}, %thread;
{addresses}ld.param.u64 %cells, [operands];
cvta.to.global.u64 %cells, %cells;
mad.wide.u32 %cells, %row, 8, %cells;
{loads}
{body}

ld.param.u64 %cells, [results];
cvta.to.global.u64 %cells, %cells;
mad.wide.u32 %cells, %row, 8, %cells;
{stores}ret;
}}
)";

struct ScaffoldSpace {
  std::string_view address;
  std::string_view setup;
};

constexpr ScaffoldSpace spaces[] = {
    {"%global",
     "ld.param.u64 %global, [scratch];\ncvta.to.global.u64 %global, %global;\n"
     "mad.wide.u32 %global, %block, 16384, %global;\n"},
    {"%shared", ".shared .align 1024 .b8 tile[16384];\nmov.u64 %shared, tile;\n"},
    {"%local", ".local .align 16 .b8 frame[64];\nmov.u64 %local, frame;\n"},
    {"%const", "mov.u64 %const, constants;\n"},
    {"%param", "mov.u64 %param, by_value;\n"},
};

std::string load(const Column& column, size_t offset) {
  const std::string_view type = column.type->register_type;
  if (type != "pred")
    return fmt::format("ld.global.{} %{}, [%cells+{}];\n", type, column.name, offset);
  return fmt::format("ld.global.u32 %r0, [%cells+{}];\nsetp.ne.u32 %{}, %r0, 0;\n", offset,
                     column.name);
}

std::string store(const Column& column, size_t offset) {
  const std::string_view type = column.type->register_type;
  if (type != "pred")
    return fmt::format("st.global.{} [%cells+{}], %{};\n", type, offset, column.name);
  return fmt::format("selp.u32 %r0, 1, 0, %{};\nst.global.u32 [%cells+{}], %r0;\n", column.name,
                     offset);
}

std::string for_each_column(const std::vector<Column>& columns, size_t rows,
                            std::string (*write)(const Column&, size_t offset)) {
  std::string text;
  for (size_t index = 0; index < columns.size(); ++index) {
    text += write(columns[index], index * rows * sizeof(uint64_t));
  }
  return text;
}

std::string declare(const Column& column, size_t /*offset*/) {
  return fmt::format(".reg .{} %{};\n", column.type->register_type, column.name);
}

std::string random_constants(Random& random) {
  std::string text = ".const .align 16 .b8 constants[64] = {";
  for (int n = 0; n < 64; ++n)
    text += fmt::format("{}{}", random.below(256), n < 63 ? ", " : "};\n");
  return text;
}

}  // namespace

void wrap_in_kernel(Case& test, std::string_view body, std::string_view functions) {
  const auto uses = [&](std::string_view name) {
    return body.find(name) != std::string_view::npos;
  };
  Random random("bytes of " + test.name);
  std::string declarations(functions);
  if (uses("%const")) declarations += random_constants(random);
  if (uses("%param")) {
    for (int n = 0; n < 8; ++n) test.by_value.push_back(random.next());
  }
  std::string addresses;
  for (const ScaffoldSpace& space : spaces) {
    if (uses(space.address))
      addresses += fmt::format(".reg .b64 {};\n{}", space.address, space.setup);
  }

  const size_t rows = test.rows();
  const auto [capability, cluster_blocks] = test.target;
  test.ptx = fmt::format(
      fmt::runtime(kernel),
      fmt::arg("header",
               capability < 90 ? ".version 8.1\n.target sm_80" : ".version 8.4\n.target sm_90a"),
      fmt::arg("cluster",
               cluster_blocks > 1 ? fmt::format(" .reqnctapercluster {}", cluster_blocks) : ""),
      fmt::arg("declarations", declarations),
      fmt::arg("parameter", uses("%param") ? ", .param .align 16 .b8 by_value[64]" : ""),
      fmt::arg("registers", for_each_column(test.operands, rows, declare) +
                                for_each_column(test.results, rows, declare)),
      fmt::arg("block_x", test.block.x), fmt::arg("block_y", test.block.y),
      fmt::arg("grid_x", test.grid.x), fmt::arg("grid_y", test.grid.y),
      fmt::arg("threads", test.block.count()), fmt::arg("addresses", addresses),
      fmt::arg("loads", for_each_column(test.operands, rows, load)), fmt::arg("body", body),
      fmt::arg("stores", for_each_column(test.results, rows, store)));
}

}  // namespace kerndock::differential
