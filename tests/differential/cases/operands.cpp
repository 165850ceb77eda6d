#include "cases/operands.hpp"

#include <algorithm>
#include <cmath>

#include "cases/domains.hpp"

namespace kerndock::differential {
namespace {

/// With two operands or more, the first two take every pair of a type's first 16 edge values.
constexpr size_t paired_edges = 16;

std::vector<uint64_t> integer_edges(const Type& type) {
  const uint64_t top = type.sign();
  const uint64_t all = type.mask();
  const uint64_t half = uint64_t{1} << type.bits / 2;
  std::vector<uint64_t> edges{0,       1,    all,      top, top - 1, 2,       all - 1,     top + 1,
                              top - 2, half, half - 1, 3,   7,       all / 3, all / 3 * 2, -half};
  // Where a narrower integer or a float's significand ends, and where a half overflows.
  for (const int power : {7, 8, 11, 15, 16, 23, 24, 31, 32, 53}) {
    for (const int offset : {-1, 0, 1, 3}) {
      const uint64_t value = (uint64_t{1} << power) + offset;
      if (power < type.bits) edges.insert(edges.end(), {value, -value});
    }
  }
  edges.insert(edges.end(), {65504, 65519, 65520});
  return edges;
}

std::vector<uint64_t> float_edges(const Type& type) {
  const uint64_t minus = type.sign();
  const uint64_t one = type.encode(1);
  const uint64_t infinity = type.infinity();
  const uint64_t normal = type.least_normal();
  std::vector<uint64_t> edges{0, one, infinity, normal, infinity - 1};
  for (size_t index = 0; index < 5; ++index) edges.push_back(edges[index] | minus);
  edges.insert(edges.end(), {infinity | normal >> 1, 1, minus | (normal - 1), type.encode(0.5),
                             one - 1, one + 1, infinity + 1, type.mask(), minus | 1, normal - 1});
  // Ties, and the ends of each narrower type's range.
  for (const double number :
       {0.5,      1.5,      2.5,        127.5,         128.5,   255.5,        32767.5,
        32768.5,  65504.0,  65520.0,    65535.5,       0x1p31,  0x1p31 - 0.5, 0x1p32,
        0x1p63,   0x1p64,   0x1p-14,    0x1p-24,       0x1p-25, 0x1p-126,     0x1.fffffep-127,
        0x1p-149, 0x1p-150, 0x1.ffp127, 0x1.fffffep127}) {
    const uint64_t value = type.encode(number);
    if (value == 0 || value == infinity) continue;
    for (const uint64_t near : {value - 1, value, value + 1}) {
      edges.insert(edges.end(), {near, near | minus});
    }
  }
  return edges;
}

/// Keeps the first `kept` of `width` bits and makes the rest a tie, or one step off a tie.
uint64_t near_tie(uint64_t value, int width, Random& random) {
  constexpr int significands[] = {7, 8, 10, 11, 23, 24, 53};
  const int kept = random.one_in(2) ? random.pick(significands) : random.below(width);
  if (kept >= width) return value;
  const uint64_t tie = (value & ~low_bits(width - kept)) | uint64_t{1} << (width - kept - 1);
  return random.one_in(2) ? tie : tie + random.below(3) - 1;
}

uint64_t random_integer(const Type& type, Random& random) {
  uint64_t value = random.next() & type.mask();
  if (random.one_in(3)) return value;
  if (random.one_in(2)) value = near_tie(value | type.sign(), type.bits, random);
  value >>= random.below(type.bits);
  return random.one_in(3) ? -value : value;
}

uint64_t random_float(const Type& type, Random& random) {
  const int greatest = static_cast<int>(low_bits(type.exponent_bits)) - 1;
  const int bias = greatest / 2;
  const std::pair<int, int> exponent_ranges[] = {{bias - 3, bias + 2},     {bias - 3, bias + 2},
                                                 {bias - 12, bias + 16},   {bias - 26, bias + 65},
                                                 {bias - 150, bias - 120}, {0, 2},
                                                 {greatest - 2, greatest}, {0, greatest}};
  auto [least, most] = random.pick(exponent_ranges);
  least = std::max(least, 0);
  most = std::clamp(most, least, greatest);
  const uint64_t exponent = least + random.below(most - least + 1);
  uint64_t fraction = random.next();
  if (random.one_in(2)) fraction = near_tie(fraction, type.fraction_bits(), random);
  return (random.next() & type.sign()) | exponent << type.fraction_bits() |
         (fraction & low_bits(type.fraction_bits()));
}

/// A neighbour of the last operand or of its negative, or what cancels the product of the last two.
uint64_t related(const Type& type, const std::vector<uint64_t>& earlier, Random& random) {
  uint64_t value = earlier.back();
  if (type.is_float() && earlier.size() == 2) {
    const double product = type.decode(earlier[0]) * type.decode(earlier[1]);
    if (std::isfinite(product)) return type.encode(-product);
  }
  if (random.one_in(2)) value = type.is_float() ? value ^ type.sign() : -value;
  return value + random.below(3) - 1;
}

/// Gives the edge values and the random values of one type.
class ValueGenerator {
 public:
  explicit ValueGenerator(const Type& type)
      : type_(type), edges_(type.is_float() ? float_edges(type) : integer_edges(type)) {}

  uint64_t edge(size_t index) const { return edges_[index]; }
  size_t edge_count() const { return edges_.size(); }

  uint64_t draw(const std::vector<uint64_t>& earlier, Random& random) const {
    if (type_.bits == 1) return random.next();
    if (!earlier.empty() && random.one_in(5)) return related(type_, earlier, random);
    if (random.one_in(5))
      return edges_[random.below(random.one_in(2) ? paired_edges : edges_.size())];
    return type_.is_float() ? random_float(type_, random) : random_integer(type_, random);
  }

 private:
  const Type& type_;
  std::vector<uint64_t> edges_;
};

Table make_operands(const std::vector<Column>& operands, size_t rows, Random& random) {
  Table table(operands.size() * rows);
  std::vector<uint64_t> earlier;
  const bool is_unary = operands.size() == 1;
  for (size_t column = 0; column < operands.size(); ++column) {
    const Type& type = *operands[column].type;
    const ValueGenerator values(type);
    const size_t paired_rows = column < 2 ? rows / 2 : 0;
    const size_t edge_rows = is_unary ? std::min(values.edge_count(), rows * 2 / 3) : paired_rows;
    for (size_t row = 0; row < rows; ++row) {
      const size_t paired_edge = (column == 0 ? row : row / paired_edges) % paired_edges;
      const size_t edge = is_unary ? row : paired_edge;
      for (int lane = 0; lane < type.lanes; ++lane) {
        earlier.clear();
        for (size_t other = 0; other < std::min<size_t>(column, 3); ++other) {
          if (operands[other].type != &type) continue;
          earlier.push_back(type.lane(table[other * rows + row], lane));
        }
        const bool takes_edge = row < edge_rows && lane == static_cast<int>(row % type.lanes);
        const uint64_t value = takes_edge ? values.edge(edge) : values.draw(earlier, random);
        table[column * rows + row] |= (value & type.mask()) << (lane * type.bits);
      }
    }
  }
  return table;
}

}  // namespace

void fill_input(Case& test, Random& random, const std::vector<std::string>& domains) {
  test.input = make_operands(test.operands, test.rows(), random);
  for (size_t column = 0; column < domains.size(); ++column) {
    if (!domains[column].empty()) restrict_operand(test, column, domains[column], random);
  }
}

}  // namespace kerndock::differential
