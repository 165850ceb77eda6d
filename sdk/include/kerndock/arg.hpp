#pragma once

#include <kerndock/plugin.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kerndock {

/// What the table says about an argument, beyond what the op's signature tells.
class Arg {
 public:
  Arg(const char* name) : name_(name) {}  // NOLINT: a bare name is an argument

  Arg& doc(std::string text) {
    doc_ = std::move(text);
    return *this;
  }

  /// The ranks that a tensor may have: `.rank(2, 3)`.
  template <class... Ranks>
  Arg& rank(Ranks... ranks) {
    if (((static_cast<uint64_t>(ranks) >= 32) || ...)) {
      throw std::invalid_argument(name_ + ": .rank() takes numbers from 0 to 31");
    }
    info_.ranks = ((1U << ranks) | ...);
    return *this;
  }

  /// For an op that splits: each part needs all of this input.
  Arg& whole() { return set(KERNDOCK_WHOLE); }
  /// For an op that splits: each part writes all of this output, and the host combines them so.
  Arg& sum() { return set(KERNDOCK_SUM); }
  Arg& min() { return set(KERNDOCK_MIN); }
  Arg& max() { return set(KERNDOCK_MAX); }

  /// Both ends are included.
  template <class Low, class High>
  Arg& range(Low lowest, High highest) {
    info_.flags |= KERNDOCK_HAS_RANGE;
    info_.lowest = number(lowest);
    info_.highest = number(highest);
    return *this;
  }

  template <class T>
  Arg& or_else(T value) {
    info_.flags |= KERNDOCK_HAS_DEFAULT;
    if constexpr (std::is_convertible_v<T, std::string>) {
      default_text_ = value;
    } else if constexpr (requires { value.begin(); }) {
      for (const auto item : value) default_items_.push_back(number(item));
    } else {
      info_.default_value = number(value);
    }
    return *this;
  }

  /// The names of an enum's values 0, 1 and so on, by which callers give them.
  Arg& choices(std::vector<std::string> names) {
    choices_ = std::move(names);
    return *this;
  }

  /// Points into this object, which must not change or move afterwards.
  kerndock_arg_info info() {
    kerndock_arg_info info = info_;
    info.struct_size = sizeof info;
    info.name = name_.c_str();
    info.doc = doc_.c_str();
    for (const std::string& choice : choices_) choice_pointers_.push_back(choice.c_str());
    choice_pointers_.push_back(nullptr);
    info.choices = choice_pointers_.data();
    if (default_text_) info.default_text = default_text_->c_str();
    info.default_items = default_items_.data();
    info.default_count = default_items_.size();
    return info;
  }

 private:
  Arg& set(uint32_t flag) {
    info_.flags |= flag;
    return *this;
  }

  template <class T>
  static kerndock_number number(T value) {
    const auto real = static_cast<double>(value);
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return {static_cast<int64_t>(value), real};
    } else {
      if (real >= 0x1p63) return {INT64_MAX, real};
      return {real > -0x1p63 ? static_cast<int64_t>(real) : INT64_MIN, real};
    }
  }

  std::string name_;
  std::string doc_;
  std::vector<std::string> choices_;
  std::vector<const char*> choice_pointers_;
  std::optional<std::string> default_text_;
  std::vector<kerndock_number> default_items_;
  kerndock_arg_info info_{};
};

}  // namespace kerndock
