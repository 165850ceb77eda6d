#include "core/error.hpp"

namespace kerndock {

Error formatted_error(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  return {kind, fmt::vformat(format, args)};
}

Error error_at(std::string_view place, const Error& error) {
  return {error.kind(), std::string(place) + ": " + error.what()};
}

}  // namespace kerndock
