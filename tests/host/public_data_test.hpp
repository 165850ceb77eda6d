#pragma once

#include <gtest/gtest.h>

#include <filesystem>

#include "platform/system.hpp"

namespace kerndock::test {

/// A test on files that other projects publish, and that the repository does not hold. It is
/// skipped unless KERNDOCK_TEST_DATA names a folder with these subfolders:
///   npy/npyio, npy/ndarray-npy   the sample arrays of those two libraries
///   tuning                       T1 and T4 files of the Auto-Tuning Association's benchmark_hub
class PublicDataTest : public testing::Test {
 protected:
  void SetUp() override {
    const auto folder = platform::environment("KERNDOCK_TEST_DATA");
    if (!folder) GTEST_SKIP() << "KERNDOCK_TEST_DATA is not set";
    folder_ = *folder;
  }

  std::filesystem::path file(const std::string& name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

}  // namespace kerndock::test
