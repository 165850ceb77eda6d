#include "platform/system.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "host/scoped_variable.hpp"
#include "platform/pages.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;
using namespace platform;

TEST(System, UserFoldersFollowXdgAndElseLieBelowHome) {
  const ScopedVariable home("HOME", "/home/ada");
  const ScopedVariable cache("XDG_CACHE_HOME", "/fast");
  const ScopedVariable data("XDG_DATA_HOME", "");
  EXPECT_EQ(user_cache_folder(), "/fast/kerndock");
  EXPECT_EQ(user_data_folder(), "/home/ada/.local/share/kerndock");
  const ScopedVariable homeless("HOME", "");
  EXPECT_FALSE(user_data_folder());
}

TEST(System, AProgramIsTheFirstExecutableFileOfItsNameOnThePath) {
  const Scratch scratch;
  scratch.write("a/tool", "not executable");
  scratch.write("b/tool/inner", "a folder is no program");
  fs::permissions(scratch.write("c/tool", ""), fs::perms::owner_all);
  fs::permissions(scratch.write("d/tool", ""), fs::perms::owner_all);
  std::string folders;
  for (const char* name : {"a", "b", "c", "d"})
    folders += path_separator + (scratch / name).string();
  const ScopedVariable path("PATH", folders);
  EXPECT_EQ(find_program("tool"), scratch / "c/tool");
  EXPECT_FALSE(find_program("other"));
}

TEST(System, KnowsItsOwnProgram) { EXPECT_EQ(executable_path().stem(), "platform_tests"); }

TEST(Pages, ComeZeroedAndAlignedOrNotAtAll) {
  const Pages pages = allocate_pages(10'000);
  ASSERT_TRUE(pages);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(pages.get()) % 4096, 0);
  EXPECT_EQ(std::count(pages.get(), pages.get() + 10'000, std::byte{0}), 10'000);
  EXPECT_TRUE(allocate_pages(0));
  EXPECT_FALSE(allocate_pages(size_t{1} << 62));
}

}  // namespace
}  // namespace kerndock::test
