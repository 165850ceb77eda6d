// The video instructions: arithmetic on chosen bytes or halves of a word, on one or on several at
// once.

#include <algorithm>
#include <cstdlib>

#include "ptx/isa/instructions.hpp"
#include "ptx/run/block.hpp"

namespace kerndock::ptx {
namespace {

using VideoFunction = int64_t (*)(int64_t a, int64_t b);

/// A bit field of the result, or of the two sources placed side by side.
struct VideoField {
  uint32_t shift = 0;
  uint32_t width = 32;
  bool is_signed = false;

  uint64_t mask() const { return (uint64_t{1} << width) - 1; }
  int64_t lowest() const { return is_signed ? -(int64_t{1} << (width - 1)) : 0; }
  int64_t of(uint64_t bits) const {
    return ((static_cast<int64_t>(bits >> shift & mask()) - lowest()) &
            static_cast<int64_t>(mask())) +
           lowest();
  }
};

struct VideoElement {
  VideoField a, b, result;
};

struct VideoInstruction {
  VideoFunction compute;
  VideoFunction then = nullptr;  // with c; without it, the results replace parts of c
  bool saturates = false;
  std::vector<VideoElement> parts;
};

constexpr VideoFunction video_add = [](int64_t a, int64_t b) -> int64_t {
  return static_cast<uint64_t>(a) + b;
};
constexpr VideoFunction video_min = [](int64_t a, int64_t b) { return std::min(a, b); };
constexpr VideoFunction video_max = [](int64_t a, int64_t b) { return std::max(a, b); };

struct VideoOperation {
  std::string_view name;
  std::string_view modifier;
  VideoFunction compute;
};

constexpr VideoOperation video_operations[] = {
    {"vadd", "", video_add},
    {"vmin", "", video_min},
    {"vmax", "", video_max},
    {"vsub", "", [](int64_t a, int64_t b) { return a - b; }},
    {"vabsdiff", "", [](int64_t a, int64_t b) { return std::abs(a - b); }},
    {"vavrg", "", [](int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }},
    {"vshl", "wrap", [](int64_t a, int64_t b) { return a << (b & 31); }},
    {"vshr", "wrap", [](int64_t a, int64_t b) { return a >> (b & 31); }},
    {"vshl", "clamp", [](int64_t a, int64_t b) { return a << std::clamp<int64_t>(b, 0, 32); }},
    {"vshr", "clamp", [](int64_t a, int64_t b) { return a >> std::clamp<int64_t>(b, 0, 32); }},
    {"vset", "eq", [](int64_t a, int64_t b) -> int64_t { return a == b; }},
    {"vset", "ne", [](int64_t a, int64_t b) -> int64_t { return a != b; }},
    {"vset", "lt", [](int64_t a, int64_t b) -> int64_t { return a < b; }},
    {"vset", "le", [](int64_t a, int64_t b) -> int64_t { return a <= b; }},
    {"vset", "gt", [](int64_t a, int64_t b) -> int64_t { return a > b; }},
    {"vset", "ge", [](int64_t a, int64_t b) -> int64_t { return a >= b; }},
};

uint32_t evaluate_video(const VideoInstruction& video, uint64_t sources, uint32_t c) {
  for (const auto& [a, b, result] : video.parts) {
    int64_t value = video.compute(a.of(sources), b.of(sources));
    if (video.saturates)
      value = std::clamp<int64_t>(value, result.lowest(),
                                  result.lowest() + static_cast<int64_t>(result.mask()));
    if (video.then) {
      c = video.then(value, VideoField{0, 32, result.is_signed}.of(c));
    } else {
      c = (c & ~(result.mask() << result.shift)) | (value & result.mask()) << result.shift;
    }
  }
  return c;
}

void run_video(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  const auto& video = instruction.get<VideoInstruction>();
  lanes.for_each([&](uint32_t thread) {
    const auto input = [&](size_t index) {
      return block.registers.get(instruction.input(index), thread);
    };
    block.registers.set(instruction.output(), thread,
                        evaluate_video(video, input(1) << 32 | input(0), input(2)));
  });
}

/// An operand such as `%r1.b3210`, split into its register and its selector.
struct SelectedOperand {
  SelectedOperand(Decoder& d, size_t index) : value(d.operand(index)) {
    const size_t dot = value.name.rfind('.');
    if (dot == std::string_view::npos || value.name.size() < dot + 3) return;
    width = value.name[dot + 1] == 'h' ? 16 : 8;
    digits = value.name.substr(dot + 2);
    value.name = value.name.substr(0, dot);
    d.require(std::ranges::all_of(
        digits, [&](char c) { return c >= '0' && c - '0' < static_cast<int>(64 / width); }));
  }

  ParsedOperand value;
  uint32_t width = 32;
  std::string_view digits;
};

std::vector<VideoElement> choose_parts(Decoder& d, uint32_t count,
                                       const std::array<SelectedOperand, 3>& given,
                                       VideoElement part) {
  const auto& [result, a, b] = given;
  if (count == 1) {
    const auto place = [&](const SelectedOperand& selected, uint32_t start, VideoField& field) {
      field.width = selected.width;
      field.shift =
          start + (selected.digits.empty() ? 0 : (selected.digits[0] - '0') * selected.width % 32);
    };
    place(a, 0, part.a);
    place(b, 32, part.b);
    place(result, 0, part.result);
    return {part};
  }
  const uint32_t width = 32 / count;
  for (VideoField* field : {&part.a, &part.b, &part.result}) field->width = width;
  for (const SelectedOperand* source : {&a, &b}) {
    d.require(source->digits.empty() || (source->digits.size() == count && source->width == width));
  }
  std::vector<VideoElement> parts;
  for (uint32_t i = 0; i < count; ++i) {
    part.a.shift = width * (a.digits.empty() ? i : a.digits[count - 1 - i] - '0');
    part.b.shift = width * (b.digits.empty() ? count + i : b.digits[count - 1 - i] - '0');
    part.result.shift = width * i;
    const bool is_kept = result.digits.empty() || std::ranges::count(result.digits, '0' + i) != 0;
    if (is_kept) parts.push_back(part);
  }
  return parts;
}

void decode_video(Decoder& d) {
  const uint32_t count = d.opcode().ends_with('4') ? 4 : d.opcode().ends_with('2') ? 2 : 1;
  const std::string_view name = d.opcode().substr(0, d.opcode().size() - (count > 1 ? 1 : 0));
  const auto* operation = std::find_if(
      std::begin(video_operations), std::end(video_operations), [&](const VideoOperation& row) {
        return row.name == name && (row.modifier.empty() || d.take(row.modifier));
      });
  d.require(operation != std::end(video_operations));
  VideoElement signs;
  signs.result.is_signed = name != "vset" && is_signed(d.take_type());
  signs.a.is_signed = is_signed(d.take_type());
  signs.b.is_signed = is_signed(d.take_type());
  const std::array given{SelectedOperand(d, 0), SelectedOperand(d, 1), SelectedOperand(d, 2)};
  VideoInstruction video{operation->compute, nullptr, d.take("sat"),
                         choose_parts(d, count, given, signs)};
  if (const auto then = d.take_any({"add", "min", "max"}))
    video.then = std::array{video_add, video_min, video_max}[*then];
  const std::array inputs{d.source(given[1].value, Type::b32), d.source(given[2].value, Type::b32),
                          d.operand_count() > 3 ? d.source(3, Type::b32) : d.u32(0)};
  const Operand result = d.temporary(Type::b32);
  d.emit(run_video, {&result, 1}, inputs).details = std::move(video);
  d.assign(given[0].value, Type::b32, result);
}

}  // namespace

Rules video_rules() {
  static constexpr Rule rules[] = {
      {"vadd", decode_video},     {"vadd2", decode_video},     {"vadd4", decode_video},
      {"vsub", decode_video},     {"vsub2", decode_video},     {"vsub4", decode_video},
      {"vmin", decode_video},     {"vmin2", decode_video},     {"vmin4", decode_video},
      {"vmax", decode_video},     {"vmax2", decode_video},     {"vmax4", decode_video},
      {"vset", decode_video},     {"vset2", decode_video},     {"vset4", decode_video},
      {"vabsdiff", decode_video}, {"vabsdiff2", decode_video}, {"vabsdiff4", decode_video},
      {"vavrg2", decode_video},   {"vavrg4", decode_video},    {"vshl", decode_video},
      {"vshr", decode_video},
  };
  return rules;
}

}  // namespace kerndock::ptx
