#include <algorithm>
#include <bit>
#include <kerndock/plugin.hpp>
#include <limits>
#include <utility>
#include <vector>

#include "radix.hpp"

namespace sort {
namespace {

using kerndock::Call;
using kerndock::In;
using kerndock::Out;

template <class Key>
void keys(Call& call, In<Key> x, Out<Key> out) {
  sort_keys(call, x.data(), x.size(), out.data());
}

template <class Key, class Value>
void pairs(Call& call, In<Key> keys, In<Value> values, Out<Key> out_keys, Out<Value> out_values) {
  sort_pairs(call, keys.data(), reinterpret_cast<const Word<Value>*>(values.data()), keys.size(),
             out_keys.data(), reinterpret_cast<Word<Value>*>(out_values.data()));
}

/// A number that sorts as `key` does.
template <class Key>
uint64_t rank_of(Key key) {
  constexpr Word<Key> sign = Word<Key>{1} << (8 * sizeof(Key) - 1);
  const auto bits = std::bit_cast<Word<Key>>(key == 0 ? Key{0} : key);  // -0 equals 0
  if constexpr (std::is_floating_point_v<Key>) {
    const auto ordered = [&](Word<Key> word) { return (word & sign) != 0 ? ~word : word | sign; };
    // Starting at -infinity wraps the NaNs below it around to the end.
    return ordered(bits) - ordered(std::bit_cast<Word<Key>>(-std::numeric_limits<Key>::infinity()));
  } else {
    return std::is_signed_v<Key> ? bits ^ sign : bits;
  }
}

/// Each key's rank and index, in the order of a stable sort.
using Order = std::vector<std::pair<uint64_t, int64_t>>;

template <class Key>
Order order_of(In<Key> keys) {
  Order order(keys.size());
  for (int64_t i = 0; i < keys.size(); ++i) order[i] = {rank_of(keys[i]), i};
  std::sort(order.begin(), order.end());
  return order;
}

template <class T>
std::vector<T> gathered(In<T> items, const Order& order) {
  std::vector<T> result(order.size());
  for (size_t i = 0; i < order.size(); ++i) result[i] = items[order[i].second];
  return result;
}

template <class Key>
void keys_reference(In<Key> x, Out<Key> out) {
  std::ranges::copy(gathered(x, order_of(x)), out.begin());
}

template <class Key, class Value>
void pairs_reference(In<Key> keys, In<Value> values, Out<Key> out_keys, Out<Value> out_values) {
  const Order order = order_of(keys);
  const std::vector<Value> moved = gathered(values, order);  // out_keys may be values
  std::ranges::copy(gathered(keys, order), out_keys.begin());
  std::ranges::copy(moved, out_values.begin());
}

void plan_pairs(kerndock::Plan& plan) {
  plan.require(plan.size("values") == plan.size("keys"), "there must be one value for each key");
}

}  // namespace
}  // namespace sort

KERNDOCK_PLUGIN(sort, "1.0.0") {
  doc("Stable radix sorts, ascending. NaNs come last, and -0 equals 0.");

  each<float, double, int32_t, int64_t, uint32_t, uint64_t>([&]<class Key>() {
    op("keys", sort::keys<Key>)
        .args(tensor("x").rank(1), "out")
        .doc("The elements of x in ascending order")
        .in_place()
        .capturable()
        .reference(sort::keys_reference<Key>);
  });

  each<float, double, int32_t, int64_t, uint32_t>([&]<class Key>() {
    each<float, double, int32_t, int64_t, uint32_t, uint64_t>([&]<class Value>() {
      op("pairs", sort::pairs<Key, Value>)
          .args(tensor("keys").rank(1), tensor("values").rank(1), "out_keys", "out_values")
          .doc("Sorts the keys and moves each value with its key; equal keys keep their order")
          .plan(sort::plan_pairs)
          .in_place()
          .capturable()
          .reference(sort::pairs_reference<Key, Value>);
    });
  });
}
