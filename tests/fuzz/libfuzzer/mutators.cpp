#include "mutators.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace kerndock::fuzz {
namespace {

using Json = nlohmann::ordered_json;
using Pieces = std::vector<std::string_view>;

// clang-format off
constexpr auto edge_numbers = std::to_array<std::string_view>({
    "0", "1", "-1", "2", "3", "8", "31", "32", "33", "64", "255", "1024", "65536", "2147483647",
    "-2147483648", "4294967295", "4294967296", "9223372036854775807", "-9223372036854775808",
    "18446744073709551615", "0.5", "-0.0", "1e19", "1e308", "5e-324"});
// clang-format on

auto pick(const auto& items, Random& random) { return items[random() % items.size()]; }

bool is_part_of_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// A word keeps the dot or the % before it, as in PTX. Any other letter stands alone.
Pieces words_of(std::string_view text) {
  Pieces words;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    const bool goes_on = is_part_of_word(text[start]) || text[start] == '.' || text[start] == '%';
    for (end = start + 1; goes_on && end < text.size() && is_part_of_word(text[end]);) ++end;
    words.push_back(text.substr(start, end - start));
  }
  return words;
}

/// Words of one sort can mostly stand for each other.
char sort_of(std::string_view word) {
  if (word[0] >= '0' && word[0] <= '9') return '0';
  if (is_part_of_word(word[0])) return 'a';
  return word.size() > 1 ? word[0] : ' ';
}

/// The rarest of a few, so that what a text repeats throughout is changed least.
std::string_view rare_word(const Pieces& words, Random& random) {
  return std::min({pick(words, random), pick(words, random), pick(words, random)},
                  [&](std::string_view a, std::string_view b) {
                    return std::ranges::count(words, a) < std::ranges::count(words, b);
                  });
}

std::string_view line_around(std::string_view word, std::string_view text) {
  const size_t start = text.substr(0, word.data() - text.data()).rfind('\n') + 1;
  return text.substr(start, std::min(text.find('\n', start), text.size()) + 1 - start);
}

/// The words of the lines that `other` lacks, or else all: most of a kernel is like any other.
Pieces own_words(std::string_view text, std::string_view other) {
  Pieces words;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = line_around(rest, text);
    if (other.find(line) == other.npos)
      std::ranges::copy(words_of(line), std::back_inserter(words));
    rest.remove_prefix(line.size());
  }
  return words.empty() ? words_of(text) : words;
}

struct Node {
  std::string key;  // its own, or that of the list that it is in
  Json* value;
};

void collect(const std::string& key, Json& value, std::vector<Node>& nodes) {
  nodes.push_back({key, &value});
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    collect(value.is_object() ? item.key() : key, item.value(), nodes);
  }
}

/// Changes one value, mostly with a value that has the same key among `nodes`, the donor's.
void change(const Node& node, std::vector<Node> nodes, Random& random) {
  Json& value = *node.value;
  const auto has_other_key = [&](const Node& other) { return other.key != node.key; };
  if (random() % 4 != 0 && !std::ranges::all_of(nodes, has_other_key)) {
    std::erase_if(nodes, has_other_key);
  }
  const Json& other = *pick(nodes, random).value;
  const auto any_item = [&](auto& json) { return std::next(json.begin(), random() % json.size()); };
  if (random() % 4 == 0) {
    value = other;
  } else if (value.is_string()) {
    const std::string donor = other.is_string() ? other.get<std::string>() : other.dump();
    value = mutate_words(value.get<std::string>(), donor, random);
  } else if (!value.is_structured()) {
    value = Json::parse(pick(edge_numbers, random));
  } else if (!value.empty() && random() % 2 == 0) {
    value.erase(any_item(value));
  } else if (value.is_array()) {
    value.push_back(other.is_array() && !other.empty() ? *any_item(other) : other);
  } else if (other.is_object() && !other.empty()) {
    const auto member = any_item(other);
    value[member.key()] = *member;
  }
}

/// For a file whose header starts at `start`, after its length in `width` bytes.
std::string mutate_header(std::string_view input, std::string_view donor, Random& random,
                          size_t start, size_t width, decltype(mutate_bytes) mutate) {
  if (std::min(input.size(), donor.size()) < start || random() % 4 == 0) {
    return mutate_bytes(input, donor, random);
  }
  const auto header_of = [&](std::string_view file) {
    uint64_t length = 0;
    file.copy(reinterpret_cast<char*>(&length), width, start - width);
    return file.substr(start, length);
  };
  const std::string header = mutate(header_of(input), header_of(donor), random);
  const uint64_t length = header.size();
  return std::string(input)
      .replace(start, header_of(input).size(), header)
      .replace(start - width, width, reinterpret_cast<const char*>(&length), width);
}

}  // namespace

std::string mutate_bytes(std::string_view input, std::string_view /*donor*/, Random& /*random*/) {
  std::string bytes(input);
  bytes.resize(input.size() + 32);
  bytes.resize(
      LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), input.size(), bytes.size()));
  return bytes;
}

std::string mutate_words(std::string_view input, std::string_view donor, Random& random) {
  if (input.empty() || donor.empty()) return mutate_bytes(input, donor, random);
  Pieces offered = own_words(donor, input);
  const std::string_view word = rare_word(own_words(input, donor), random);
  const std::string_view line = line_around(word, input);
  const auto with = [&](std::string_view part, std::string_view other) {
    return std::string(input).replace(part.data() - input.data(), part.size(), other);
  };
  switch (random() % 10) {
    case 0:
      return mutate_bytes(input, donor, random);
    case 1:
      return random() % 2 == 0 ? with(word, "") : with(word, mutate_bytes(word, donor, random));
    case 2:
      return with(word.substr(0, 0), rare_word(offered, random));
    case 3:
      return with(line, "");
    case 4:
      return with(line.substr(0, 0), line_around(rare_word(offered, random), donor));
    default:
      std::erase_if(offered, [&](auto other) { return sort_of(other) != sort_of(word); });
      const bool takes_edge = offered.empty() || (sort_of(word) == '0' && random() % 2 == 0);
      return with(word, takes_edge ? pick(edge_numbers, random) : pick(offered, random));
  }
}

std::string mutate_json(std::string_view input, std::string_view donor, Random& random) {
  Json own = Json::parse(input, nullptr, false, true);
  Json other = Json::parse(donor, nullptr, false, true);
  if (own.is_discarded() || other.is_discarded() || random() % 8 == 0) {
    return mutate_words(input, donor, random);
  }
  std::vector<Node> own_nodes;
  std::vector<Node> other_nodes;
  collect("", own, own_nodes);
  collect("", other, other_nodes);
  change(pick(own_nodes, random), other_nodes, random);
  return own.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string mutate_npy(std::string_view input, std::string_view donor, Random& random) {
  return mutate_header(input, donor, random, 10, 2, mutate_words);
}

std::string mutate_safetensors(std::string_view input, std::string_view donor, Random& random) {
  return mutate_header(input, donor, random, 8, 8, mutate_json);
}

}  // namespace kerndock::fuzz
