#pragma once

#include "tuning/exchange/t4.hpp"
#include "tuning/explore.hpp"

namespace kerndock::tuning {

/// Returns the part of a record that lies in `space`, going by the parameters that both have.
Record within(const Record& record, const job::Space& space);

/// Searches a record as if its times were being measured.
protocol::TunedStep replay(const Record& record, std::string name, Budget budget);

}  // namespace kerndock::tuning
