#include "cases/program_writer.hpp"

#include <fmt/core.h>

#include "cases/program_parts.hpp"
#include "core/text.hpp"

namespace kerndock::differential {
namespace {

constexpr const char* comparisons[] = {"eq", "ne", "lt", "le", "gt", "ge", "lt", "ge"};
constexpr const char* shared_values[] = {"%thread", "%block", "%row", "%r20"};
constexpr const char* special_registers[] = {"%tid.x",   "%tid.y",    "%ntid.y",   "%ntid.z",
                                             "%ctaid.x", "%nctaid.y", "%nctaid.z", "%laneid"};
constexpr const char* space_names[] = {"local", "shared", "global"};

class Writer {
 public:
  Writer(const Features& features, uint64_t threads, Random& random)
      : features_(features), threads_(threads), random_(random) {}

  std::string program() {
    std::string text = fill(parts::prologue, 0);
    if (features_.memory) text += fill(parts::memory_prologue, 0);
    for (int left = features_.depth == 0 ? 120 : 14; left > 0; --left) text += statement(0, true);
    if (features_.memory) text += fill(parts::memory_epilogue, 0);
    text += fill(parts::epilogue, 0);
    // Threads that leave here store no results.
    if (features_.depth != 0)
      text += fill("bfe.u32 %r0, %r20, 9, 4; setp.eq.u32 %p0, %r0, 3; @%p0 exit; ", 0);
    return text;
  }

 private:
  /// What stays the same through one part.
  struct Part {
    int depth;
    int number;
    std::string target;
    uint32_t space;
  };

  std::string result_register() { return fmt::format("%out{}", random_.below(program_registers)); }

  std::string value() {
    if (random_.one_in(4)) return random_.pick(shared_values);
    if (random_.one_in(4)) return std::to_string(static_cast<int>(random_.below(200)) - 50);
    return result_register();
  }

  /// `together` says whether all of the block's threads are sure to run the statements.
  std::string body(int depth, bool together) {
    std::string text;
    for (uint32_t left = 1 + random_.below(4); left > 0; --left) text += statement(depth, together);
    return text + fill(parts::checksum, depth);
  }

  std::string statement(int depth, bool together) {
    const bool may_nest = depth < features_.depth;
    if (together && features_.barriers && may_nest && random_.one_in(3)) {
      const bool in_warps = threads_ % 32 == 0 && random_.one_in(3);
      return fill(in_warps ? random_.pick(parts::warp_exchanges) : random_.pick(parts::exchanges),
                  depth);
    }
    if (may_nest && random_.one_in(depth == 0 ? 2 : 3))
      return fill(random_.pick(parts::branches), depth);
    if (features_.memory && random_.one_in(3)) return fill(random_.pick(parts::accesses), depth);
    if (random_.one_in(5)) return fill(parts::checksum, depth);
    constexpr const char* guards[] = {"", "", "", "", "@$p ", "@!$p "};
    const std::string guard = random_.pick(guards);
    return fill(guard + random_.pick(parts::instructions) + "; ", depth);
  }

  std::string placeholder(char letter, const Part& part) {
    switch (letter) {
      case 'r':
        return result_register();
      case 'd':
        return part.target;
      case 'v':
        return value();
      case 'p':
        return fmt::format("%p{}", 1 + random_.below(3));
      case 'w':
        return fmt::format("%d{}", 1 + random_.below(2));
      case 'f':
        return fmt::format("%f{}", 1 + random_.below(2));
      case 'c':
        return random_.pick(comparisons);
      case 's':
        return random_.pick(special_registers);
      case 'n':
        return std::to_string(random_.below(32));
      case 't':
        return std::to_string(threads_);
      case 'L':
        return std::to_string(part.number);
      case 'i':
        return fmt::format("%r{}", 10 + part.depth);
      case 'S':
        return space_names[part.space];
      case 'A':
        return fmt::format("%d{}", 3 + part.space);
      case '?':
        return fill(random_.pick(parts::conditions), part.depth);
      default:  // $B or $U
        return body(part.depth + 1, letter == 'U');
    }
  }

  std::string fill(std::string_view text, int depth) {
    const Part part{depth, ++parts_, result_register(), random_.below(3)};
    std::string filled;
    for (size_t at = 0; at < text.size(); ++at) {
      filled += text[at] == '$' ? placeholder(text[++at], part) : std::string(1, text[at]);
    }
    return filled;
  }

  const Features& features_;
  uint64_t threads_;
  Random& random_;
  int parts_ = 0;
};

}  // namespace

Program write_program(const Features& features, uint64_t threads, Random& random) {
  std::string body = Writer(features, threads, random).program();
  constexpr const char* line_breaks[][2] = {{"{; ", "{\n"}, {"; }; ", ";\n}\n"}, {"; ", ";\n"}};
  for (const auto& [from, to] : line_breaks) body = replace_each(body, from, to);
  return {body.find("call") != std::string::npos ? parts::functions : "", body};
}

}  // namespace kerndock::differential
