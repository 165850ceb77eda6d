#include "platform/descriptor_permit.hpp"

#include <array>

namespace kerndock::platform {

DescriptorPermit::DescriptorPermit(Use use) {
  static std::array<std::atomic<size_t>, 2> counts{};
  std::atomic<size_t>& count = counts.at(static_cast<size_t>(use));
  if (count.fetch_add(1) < descriptor_limit() / 4) {
    granted_ = &count;
  } else {
    --count;
  }
}

DescriptorPermit::~DescriptorPermit() {
  if (granted_ != nullptr) --*granted_;
}

}  // namespace kerndock::platform
