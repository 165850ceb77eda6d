#include "device/nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

namespace kerndock::device {

NamedRange::NamedRange(const std::string& name) { nvtxRangePushA(name.c_str()); }
NamedRange::~NamedRange() { nvtxRangePop(); }

}  // namespace kerndock::device
