#pragma once

#include <kerndock/plugin.h>

namespace kerndock::loader {

/// Each takes a kerndock_call that is part of a CallFrame.
extern const kerndock_host services;

}  // namespace kerndock::loader
