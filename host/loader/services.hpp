#pragma once

#include <kerndock/plugin.h>

namespace kerndock::loader {

/// The functions that the host offers to plugins. Each must be given a kerndock_call that is part
/// of a CallFrame.
extern const kerndock_host services;

}  // namespace kerndock::loader
