#pragma once

#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

using Shape = std::vector<int64_t>;

template <class T>
std::string dtype_name() {
  const char* kind = std::is_floating_point_v<T> ? "float" : std::is_signed_v<T> ? "int" : "uint";
  return kind + std::to_string(8 * sizeof(T));
}

/// Whole numbers from `low` to `high`, both included.
template <class T>
std::vector<T> random_integers(size_t count, int64_t low, int64_t high, unsigned seed = 1) {
  std::mt19937_64 generator(seed);
  std::uniform_int_distribution<int64_t> distribution(low, high);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(distribution(generator));
  return values;
}

/// Runs one op on buffers that are named after its arguments.
class OpTest : public DeviceTest {
 protected:
  /// Arguments that are not a buffer of their own name: parameters, and outputs in place.
  using OtherArgs = std::map<std::string, nlohmann::json>;

  /// Declares an input. Without a shape it has one axis.
  template <class T>
  void input(const std::string& name, const std::vector<T>& values, const Shape& shape = {}) {
    input(name, bytes_of(values), dtype_name<T>(),
          shape.empty() ? Shape{std::ssize(values)} : shape);
  }

  /// Fails the test unless the job passes, the op's reference agrees, and on emu the sanitizer
  /// finds nothing.
  void run(const std::string& op, const OtherArgs& more = {},
           const std::vector<std::string>& outputs = {"out"});

  /// Runs the same job as run(), and leaves its outcome to the caller.
  Outcome attempt(const std::string& op, const OtherArgs& more = {},
                  const std::vector<std::string>& outputs = {"out"}) const;

  /// Throws unless the output's dtype is `T`.
  template <class T>
  std::vector<T> output(const std::string& name = "out") const {
    const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    return elements_in<T>(output_bytes(name, kind + std::to_string(sizeof(T))));
  }

  Shape output_shape(const std::string& name = "out") const;

  Outcome validate(const std::string& plugin) const;

  /// The exit status of a job in which nothing goes wrong.
  virtual int best_status() const { return 0; }

 private:
  void input(const std::string& name, std::string_view bytes, const std::string& dtype,
             const Shape& shape);
  std::string output_bytes(const std::string& name, const std::string& npy_type) const;

  nlohmann::json buffers_;
};

}  // namespace kerndock::test
