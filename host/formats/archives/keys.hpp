#pragma once

#include "formats/format.hpp"

// The names of an archive's arrays.
namespace kerndock::formats {

/// The names of the arrays in an archive that is being read.
class Keys {
 public:
  void add(const std::string& name);
  bool has(const std::string& name) const { return indexes_.contains(name); }
  const std::string& name(size_t index) const { return names_[index]; }

  /// Returns the index of the array with this key, counted in the order of add(). An archive of one
  /// array needs no key.
  size_t pick(const std::optional<std::string>& key) const;

 private:
  std::vector<std::string> names_;
  std::multimap<std::string, size_t> indexes_;
};

/// Returns the name under which an array is written.
const std::string& key_of(const Array& array);

/// Refuses a key that is repeated, or that no archive could hold.
void check_keys(std::span<const Array> arrays);

}  // namespace kerndock::formats
