#pragma once

#include "engine/action.hpp"

namespace kerndock::engine {

/// `place` must outlast the work.
std::unique_ptr<Work> make_op_work(const loader::PluginPtr& plugin, const loader::Op& op,
                                   const std::vector<loader::Given>& given,
                                   const loader::LaunchRequest& launch, const std::string& place);

}  // namespace kerndock::engine
