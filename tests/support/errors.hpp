#pragma once

#include <gmock/gmock.h>

#include "core/error.hpp"

namespace kerndock::test {

/// Matches a text that holds every one of `parts`.
template <class... Parts>
auto mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

/// Matches a callable that throws an Error whose message holds every one of `parts`.
template <class... Parts>
auto fails_with(const Parts&... parts) {
  return testing::ThrowsMessage<Error>(mentions(parts...));
}

}  // namespace kerndock::test
