#pragma once

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "ptx/sanitize/definedness.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::ptx {

/// What a Sanitizer keeps from one launch to the next. Thread-safe.
struct Sanitizer::State {
 public:
  State(const Memory& device_memory, Suppressions suppressions);

  /// Adds a finding, unless it is suppressed or the same one is there already.
  void add(Finding finding);
  std::vector<Finding> findings_from(size_t first) const;
  void forget_findings();

  /// Numbers the origin of an undefined value: the start of the finding that its use would give.
  /// Origins with the same line and `subject`, such as a buffer's address, get the same number.
  OriginId add_origin(Finding origin, uint64_t subject);
  UndefinedByte undefined_byte(const Definedness& definedness, size_t offset) const;
  std::optional<Finding> origin(OriginId id) const;
  void name_step(std::string_view label);

  /// Returns what is known of a device allocation. If nothing is yet, it starts as the flag says.
  std::shared_ptr<Definedness> definedness_of(const Allocation& allocation, bool starts_undefined);
  /// Does the same, but returns null if nothing is known yet.
  std::shared_ptr<Definedness> known_definedness(const Allocation& allocation) const;

  void set_operands(std::vector<OperandMemory> operands);
  std::vector<OperandMemory> operands() const;
  /// Returns the ranges of offsets in an allocation that the running step may only read.
  std::vector<std::pair<uint64_t, uint64_t>> read_only_ranges(const Allocation& allocation) const;

  const Memory& memory;

 private:
  using Identity = std::tuple<std::string, int, FindingKind, std::string>;

  const Suppressions suppressions_;
  const uint64_t number_;
  mutable std::mutex mutex_;
  std::vector<Finding> findings_;  // in the order in which they came
  std::set<Identity> known_;
  std::vector<Finding> origins_;  // the one with number 1 first
  size_t named_origins_ = 0;
  std::map<std::pair<Identity, uint64_t>, OriginId> origin_numbers_;
  std::vector<OperandMemory> operands_;
};

}  // namespace kerndock::ptx
