#include <cstdint>

#include "core/error.hpp"
#include "fuzz/targets.hpp"
#include "mutators.hpp"

#ifndef KERNDOCK_FUZZ_TARGET
#define KERNDOCK_FUZZ_TARGET fuzz_job
#define KERNDOCK_FUZZ_MUTATOR mutate_json
#endif

namespace {

std::string_view as_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    kerndock::fuzz::KERNDOCK_FUZZ_TARGET(as_text(data, size));
  } catch (const kerndock::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is no fault
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* input, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* to, size_t room,
                                            unsigned seed) {
  kerndock::fuzz::Random random(seed);
  return kerndock::fuzz::KERNDOCK_FUZZ_MUTATOR(as_text(input, size), as_text(donor, donor_size),
                                               random)
      .copy(reinterpret_cast<char*>(to), room);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed);
}
// NOLINTEND(readability-identifier-naming)
