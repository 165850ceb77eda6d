#pragma once

#include <atomic>
#include <cstddef>

namespace kerndock::platform {

/// Returns how many files this process may have open at once.
size_t descriptor_limit();

/// Permission to keep one file open for the length of a job. A job may name more files than a
/// process can hold open, so its inputs and its outputs each get a quarter of the process's limit.
/// Code that is denied a permit opens its file only while reading or writing it.
class DescriptorPermit {
 public:
  enum class Use { input, output };

  explicit DescriptorPermit(Use use);
  ~DescriptorPermit();
  DescriptorPermit(const DescriptorPermit&) = delete;
  DescriptorPermit& operator=(const DescriptorPermit&) = delete;

  bool is_granted() const { return granted_ != nullptr; }

 private:
  std::atomic<size_t>* granted_ = nullptr;  // the count that includes this permit
};

}  // namespace kerndock::platform
