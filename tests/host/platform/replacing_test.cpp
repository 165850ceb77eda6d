#include <grp.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include "core/error.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "support/bytes.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

// What a file keeps when an OutputFile replaces it.
namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* access_acl = "system.posix_acl_access";
constexpr uid_t some_owner = 4001;
constexpr gid_t some_group = 4002;
constexpr uid_t stranger = 4003;

/// An ACL as Linux stores it, in which the owner and `stranger` may read and write.
std::string acl_with(uint32_t group_rights, uint32_t others_rights) {
  constexpr uint32_t nobody = UINT32_MAX;
  const auto entry = [](uint32_t tag, uint32_t rights, uint32_t id) {
    return bytes_of<uint32_t>({tag | rights << 16, id});
  };
  return bytes_of<uint32_t>({2}) + entry(1, 6, nobody) + entry(2, 6, stranger) +
         entry(4, group_rights, nobody) + entry(16, 6, nobody) + entry(32, others_rights, nobody);
}

class Replacing : public testing::Test {
 protected:
  static bool set_acl(const fs::path& path, const char* name, const std::string& value) {
    return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
  }

  std::string acl() const {
    std::array<char, 256> value{};
    const ssize_t size = getxattr(file.c_str(), access_acl, value.data(), value.size());
    return {value.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
  }

  struct stat status() const {
    struct stat found{};
    stat(file.c_str(), &found);
    return found;
  }

  bool give_away() const { return chown(file.c_str(), some_owner, some_group) == 0; }

  /// Ends the process: with 0 if it has replaced the file, and with 2 if that is refused.
  [[noreturn]] void replace_as_stranger() const {
    if (setgroups(0, nullptr) != 0 || setgid(stranger) != 0 || setuid(stranger) != 0) _exit(1);
    try {
      platform::OutputFile output(file);
      output.write("new");
      output.commit();
    } catch (const Error& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(2);
    }
    _exit(0);
  }

  Scratch scratch;
  fs::path file = scratch.write("file", "old");
};

TEST_F(Replacing, KeepsTheOwnerTheGroupAndTheAcl) {
  if (!give_away() || !set_acl(file, access_acl, acl_with(0, 0))) GTEST_SKIP() << "needs root";
  platform::write_file(file, "new");
  EXPECT_EQ(platform::read_file(file), "new");
  EXPECT_EQ(status().st_uid, some_owner);
  EXPECT_EQ(status().st_gid, some_group);
  EXPECT_EQ(acl(), acl_with(0, 0));
}

TEST_F(Replacing, TakesNoAclFromTheFolder) {
  chmod(file.c_str(), 0640);
  if (!set_acl(scratch.path(), "system.posix_acl_default", acl_with(4, 4)))
    GTEST_SKIP() << "no ACLs";
  platform::write_file(file, "new");
  EXPECT_EQ(acl(), "");
  EXPECT_EQ(status().st_mode & 0777, 0640U);
}

TEST_F(Replacing, HeedsAChangeOfPermissionsWhileTheFileWasBeingWritten) {
  platform::OutputFile output(file);
  chmod(file.c_str(), 0600);
  output.commit();
  EXPECT_EQ(status().st_mode & 0777, 0600U);
}

TEST_F(Replacing, GivesNoRightsToAGroupThatTakesThePlaceOfAnother) {
  if (!give_away()) GTEST_SKIP() << "needs root";
  chmod(scratch.path().c_str(), 0777);
  chmod(file.c_str(), 0662);
  EXPECT_EXIT(replace_as_stranger(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(status().st_gid, stranger);
  EXPECT_EQ(status().st_mode & 0777, 0622U);

  if (!give_away() || !set_acl(file, access_acl, acl_with(6, 0))) GTEST_SKIP() << "no ACLs";
  EXPECT_EXIT(replace_as_stranger(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(acl(), acl_with(0, 0));
}

TEST_F(Replacing, IsRefusedAtOnceForAnothersFileInAStickyFolder) {
  if (!give_away()) GTEST_SKIP() << "needs root";
  chmod(scratch.path().c_str(), 01777);
  chmod(file.c_str(), 0666);
  EXPECT_EXIT(replace_as_stranger(), testing::ExitedWithCode(2), "another user's");
}

TEST_F(Replacing, GoesThroughLinksToAFileThatDoesNotExistYet) {
  fs::create_directory(scratch / "disk");
  fs::create_symlink("../disk/new", scratch / "disk/second");
  fs::create_symlink("disk/second", scratch / "first");
  platform::write_file(scratch / "first", "new");
  EXPECT_TRUE(fs::is_symlink(scratch / "first"));
  EXPECT_TRUE(fs::is_symlink(scratch / "disk/second"));
  EXPECT_EQ(platform::read_file(scratch / "disk/new"), "new");
}

}  // namespace
}  // namespace kerndock::test
