#include "support/built.hpp"

namespace kerndock::test {

std::string built(std::string_view relative_path) {
  return KERNDOCK_BUILD_FOLDER + (relative_path.empty() ? "" : "/" + std::string(relative_path));
}

std::string sanitizer_flags() { return KERNDOCK_SANITIZER_FLAGS; }

}  // namespace kerndock::test
