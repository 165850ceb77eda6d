#include "fuzz/targets.hpp"
#include "platform/shared_library.hpp"
#include "ptx/fatbin.hpp"

namespace kerndock::fuzz {

void fuzz_fatbin(std::string_view bytes) {
  ptx::fatbin_size((std::string(bytes) + std::string(64, '\0')).data());  // room for any header
  ptx::targets_of(std::as_bytes(std::span(bytes)));
  const std::vector<std::string> units = ptx::find_ptx(std::as_bytes(std::span(bytes)));
  require(!units.empty(), "an image without PTX is not refused");
}

void fuzz_library(std::string_view bytes) { platform::inspect_library(bytes); }

}  // namespace kerndock::fuzz
