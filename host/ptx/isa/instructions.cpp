#include "ptx/isa/instructions.hpp"

#include <unordered_map>

namespace kerndock::ptx {
namespace {

constexpr std::string_view textures = "of textures and surfaces it has tex, tld4, suld and sust";
constexpr std::string_view newer = "it runs PTX up to compute_90a";

constexpr std::pair<std::string_view, std::string_view> left_out[] = {
    {"txq", textures},
    {"istypep", textures},
    {"sured", textures},
    {"suq", textures},
    {"multimem", "it has no multicast memory between GPUs"},
    {"tcgen05", newer},
    {"clusterlaunchcontrol", newer},
};

std::unordered_multimap<std::string_view, Rule> index_rules() {
  std::unordered_multimap<std::string_view, Rule> index;
  for (const Rules rules :
       {integer_rules(),    logic_rules(),       bit_field_rules(),      float_rules(),
        half_rules(),       compare_rules(),     convert_rules(),        move_rules(),
        load_store_rules(), atomic_rules(),      control_rules(),        warp_rules(),
        async_rules(),      matrix_move_rules(), matrix_product_rules(), video_rules(),
        texture_rules(),    mbarrier_rules(),    cluster_rules(),        tensor_map_rules(),
        warpgroup_rules()}) {
    for (const Rule& rule : rules) index.emplace(rule.opcode, rule);
  }
  return index;
}

}  // namespace

void decode_instruction(Decoder& decoder) {
  // The index is never destroyed, since a kernel may be loaded while the process exits.
  static const auto* const index = new auto(index_rules());
  const auto type = decoder.peek_type();
  for (auto [entry, end] = index->equal_range(decoder.opcode()); entry != end; ++entry) {
    const Rule& rule = entry->second;
    if (rule.takes && !(type && rule.takes(*type))) continue;
    if (rule.is_for_no_type && type) continue;
    rule.decode(decoder);
    return decoder.finish();
  }
  for (const auto& [opcode, reason] : left_out) {
    if (opcode == decoder.opcode()) throw decoder.refusal(reason);
  }
  throw decoder.refusal();
}

}  // namespace kerndock::ptx
