#include <fmt/core.h>

#include "cases/groups.hpp"
#include "cases/operands.hpp"
#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "support/built.hpp"

namespace kerndock::differential {
namespace {

struct Kernel {
  std::string_view name;
  /// Each is NAME, NAME:TYPE or NAME:TYPE:ULPS, where the type T is that of the first operand.
  std::string_view results;
  uint32_t blocks = 2;
  uint32_t threads = 96;
  /// Each is TYPE or TYPE:DOMAIN.
  std::string_view operands = "b64:random b64:random b64:random b64:random";
  uint32_t dynamic_shared = 0;
};

std::vector<Column> result_columns(std::string_view text, const Type& operand_type) {
  std::vector<Column> columns;
  for (const std::string& word : split(text, ' ')) {
    const std::vector<std::string> fields = split(word, ':');
    const std::string type = fields.size() > 1 ? fields[1] : "b64";
    const uint64_t ulps = fields.size() > 2 ? std::stoul(fields[2]) : 0;
    columns.push_back({fields[0], type == "T" ? &operand_type : &type_named(type), {ulps}});
  }
  return columns;
}

Case make_case(const Kernel& kernel, std::string_view file, std::string_view build) {
  const std::string path = test::built(fmt::format("tests/differential/{}.{}.ptx", file, build));
  Case test{.name = fmt::format("{}, {}", kernel.name, build),
            .ptx = platform::read_file(path),
            .kernel = std::string(kernel.name),
            .excerpt = fmt::format("kernels/{}.cu, compiled into {}", file, path),
            .is_compiled = true,
            .grid = {kernel.blocks},
            .block = {kernel.threads},
            .dynamic_shared = kernel.dynamic_shared};
  std::vector<std::string> domains;
  for (const std::string& word : split(kernel.operands, ' ')) {
    const std::vector<std::string> fields = split(word, ':');
    test.operands.push_back({fmt::format("in{}", domains.size()), &type_named(fields[0])});
    domains.push_back(fields.size() > 1 ? fields[1] : "");
  }
  test.results = result_columns(kernel.results, *test.operands[0].type);

  Random random(kernel.name);
  fill_input(test, random, domains);
  if (kernel.name.ends_with("_argument")) {
    for (int n = 0; n < 8; ++n) test.by_value.push_back(random.next());
  }
  return test;
}

Cases compiled(std::string_view file, std::initializer_list<Kernel> kernels) {
  Cases cases;
  for (const Kernel& kernel : kernels) {
    for (const char* build : {"optimised", "debug"})
      cases.push_back(make_case(kernel, file, build));
  }
  return cases;
}

}  // namespace

Cases calls() {
  return compiled("calls", {{"calls", "widen narrow trace neighbour"},
                            {"function_pointers", "by_thread by_block passed compared", 3},
                            {"virtual_calls", "local second_base global"},
                            {"recursion", "fibonacci mutual written_from_below"},
                            {"structs_by_value", "small wide:f64 few vector:f32 original"},
                            {"struct_argument", "table scalars bytes"},
                            {"grid_constant_argument", "table"},
                            {"switch_tables", "value left"}});
}

Cases data() {
  return compiled(
      "data",
      {{"initialised_data", "constant grid:f32 entry:f64 name device into_constant static"},
       {"written_data", "counter zeros", 1, 64},
       {"generic_addresses", "exchanged added space local shared global"},
       {"local_arrays", "least median unaligned"},
       {.name = "dynamic_shared_memory", .results = "any last fixed", .dynamic_shared = 64 << 10},
       {"wide_integers", "product quotient shifted div rem mul64hi", 4, 128, "b64 b64 b64 b64"},
       {"integer_intrinsics",
        "ffs ffsll hadd urhadd byte_perm vadd4 vaddss2 vsubus4 vabsdiffu4 vsadu4 vcmpgts2 vmaxs4 "
        "vminu2 vavgu4",
        4, 128, "b64 b64 b32"}});
}

Cases maths() {
  constexpr std::string_view exact =
      "sqrt:T div:T fmod:T remainder:T round:T rint:T floor:T fdim:T nextafter:T ldexp:T frexp:T "
      "exponent modf:T logb:T llround";
  // Twice the errors that the CUDA programming guide lists, for float or for double if greater.
  constexpr std::string_view approximate =
      "sin:T:4 cos:T:4 tan:T:8 sin_of_huge:T:4 asin:T:4 atan2:T:6 exp:T:4 expm1:T:2 log:T:2 "
      "log2:T:2 pow:T:8 cbrt:T:2 tanh:T:4 erf:T:4 tgamma:T:20 hypot:T:6 rsqrt:T:4";
  return compiled(
      "maths",
      {{"exact_float_maths", exact, 4, 128, "f32 f32 b32"},
       {"exact_double_maths", exact, 4, 128, "f64 f64 b32"},
       {"float_maths", approximate, 1, 16, "f32:unit f32:positive"},
       {"double_maths", approximate, 1, 16, "f64:unit f64:positive"},
       {"half_intrinsics", "add:T mul:T fma:T max:T lt:T floor:T float:f32 int isnan down:f16", 4,
        128, "f16x2 f16x2"},
       {"bfloat16_intrinsics", "add:T mul:T fma:T max:T lt:T floor:T float:f32 int isnan down:bf16",
        4, 128, "bf16x2 bf16x2"}});
}

Cases waiting() {
  return compiled("waiting", {{"spin_lock_in_a_block", "total"},
                              {"spin_lock_between_blocks", "total", 6, 64},
                              {"wait_on_earlier_blocks", "sum", 24, 32},
                              {"wait_on_later_threads", "chain", 2, 64},
                              {"compare_and_swap_loop", "product"},
                              {"named_barriers", "value", 2, 128},
                              {"counting_barriers", "count all any"},
                              {"leaving_before_a_barrier", "value", 2, 128},
                              {"warp_barrier_in_both_arms", "value"},
                              {"active_mask", "checks total taken"}});
}

Cases cooperative_groups() {
  return compiled("cooperative", {{"tiles", "shfl shfl_up ballot match sum greatest scan rank"},
                                  {"partitions", "size rank shfl scan xor"},
                                  {"tiles_of_two_warps", "sum shfl", 2, 128},
                                  {"pipeline_primitives", "sum", 2, 128},
                                  {"block_pipeline", "sum", 2, 128},
                                  {"arrive_and_wait", "value", 2, 128},
                                  {"standard_atomics", "sum greatest neighbours"}});
}

Cases cub_primitives() {
  return compiled("primitives", {{"warp_primitives", "sum segment greatest key0 key1"},
                                 {"block_reduce_and_scan", "sum:f32 item0 item1 total wide"},
                                 {"block_radix_sort", "key0 key1 value0 value1"},
                                 {"block_exchange", "item0 item1 head0 head1"}});
}

Cases wmma_api() {
  constexpr std::string_view elements = "d0 d1 d2 d3 d4 d5 d6 d7";
  return compiled("tensor", {{"wmma_half_into_float", elements, 2, 32},
                             {"wmma_half_into_half", elements, 2, 32},
                             {"wmma_bfloat16", elements, 2, 32}});
}

}  // namespace kerndock::differential
