#pragma once

#include "loader/libraries/library.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// Returns the action of a step that calls a function of `library`. `step` must outlast it.
std::unique_ptr<Action> make_library_action(const job::Step& step, loader::LibraryPtr library,
                                            const Variables& variables);

}  // namespace kerndock::steps
