#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;
using namespace platform;

size_t files_in(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

TEST(InputFile, ReadsAtAnyOffset) {
  const Scratch scratch;
  const InputFile file(scratch.write("données", "0123456789"));
  std::string part(3, ' ');
  file.read(7, std::as_writable_bytes(std::span(part)));
  EXPECT_EQ(part, "789");
  EXPECT_EQ(file.size(), 10);
}

TEST(InputFile, SaysWhyAPathCannotBeReadAndDoesNotWaitOnAPipe) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { read_file(scratch / "absent"); }, fails_with("absent", "No such file"));
  EXPECT_THAT([&] { read_file(scratch.path()); }, fails_with("a folder"));
  EXPECT_THAT([&] { read_file(scratch / "pipe"); }, fails_with("not a regular file"));
}

TEST(InputFile, AFileThatShrinksWhileOpenIsAnError) {
  const Scratch scratch;
  const InputFile file(scratch.write("a", "0123456789"));
  fs::resize_file(scratch / "a", 4);
  std::array<std::byte, 10> bytes{};
  EXPECT_THAT([&] { file.read(0, bytes); }, fails_with("truncated while"));
}

TEST(FileStamp, ChangesWhenAFileOfTheSameSizeTakesTheName) {
  const Scratch scratch;
  EXPECT_FALSE(stamp_of(scratch / "a"));
  const auto before = stamp_of(scratch.write("a", "old"));
  EXPECT_EQ(stamp_of(scratch / "a"), before);
  fs::rename(scratch.write("b", "new"), scratch / "a");
  EXPECT_NE(stamp_of(scratch / "a"), before);
}

TEST(OutputFile, AppearsWithItsFoldersOnlyAtCommit) {
  const Scratch scratch;
  OutputFile file(scratch / "new/deeper/a");
  file.write("content");
  EXPECT_FALSE(fs::exists(scratch / "new"));
  file.commit();
  EXPECT_EQ(read_file(scratch / "new/deeper/a"), "content");
}

TEST(OutputFile, WithoutACommitLeavesTheOldFileAndNothingElse) {
  const Scratch scratch;
  OutputFile(scratch.write("a", "old")).write("new");
  EXPECT_EQ(read_file(scratch / "a"), "old");
  EXPECT_EQ(files_in(scratch.path()), 1);
}

TEST(OutputFile, ReplacesAFileThatIsStillBeingRead) {
  const Scratch scratch;
  const InputFile input(scratch.write("a", "old"));
  write_file(scratch / "a", "newer");
  std::string old(3, ' ');
  input.read(0, std::as_writable_bytes(std::span(old)));
  EXPECT_EQ(old, "old");
  EXPECT_EQ(read_file(scratch / "a"), "newer");
  EXPECT_EQ(files_in(scratch.path()), 1);
}

TEST(OutputFile, WritesThroughALinkAndKeepsThePermissions) {
  const Scratch scratch;
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.write("target", "old"), private_file);
  fs::create_symlink("target", scratch / "link");
  write_file(scratch / "link", "new");
  EXPECT_TRUE(fs::is_symlink(scratch / "link"));
  EXPECT_EQ(read_file(scratch / "target"), "new");
  EXPECT_EQ(fs::status(scratch / "target").permissions(), private_file);
}

TEST(OutputFile, EndsWhereItsContentDoesWhateverWasReserved) {
  const Scratch scratch;
  for (const std::string_view content : {"", "short"}) {
    OutputFile file(scratch / "a");
    file.reserve(10'000);
    file.write(content);
    file.commit();
    EXPECT_EQ(read_file(scratch / "a"), content);
  }
}

TEST(OutputFile, RefusesAtOnceAPathThatCannotBeAFile) {
  const Scratch scratch;
  const auto opening = [](const fs::path& path) { return [=] { const OutputFile file(path); }; };
  EXPECT_THAT(opening(scratch.path()), fails_with("a folder"));
  EXPECT_THAT(opening(scratch / "new/"), fails_with("a folder"));
  EXPECT_THAT(opening(scratch.write("file", "") / "a"), fails_with("file/a", "Not a directory"));
}

TEST(OutputFile, RunningOutOfRoomIsAnErrorThatSparesTheOldFile) {
  const Scratch scratch;
  const fs::path path = scratch.write("a", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THAT([&] { write_file(path, std::string(2 << 20, 'x')); },
              fails_with("cannot write", "too large"));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read_file(path), "old");
}

TEST(TempFolder, IsPrivateAndGoesWithAllThatItHolds) {
  const Scratch scratch;
  {
    const TempFolder folder(scratch.path());
    write_file(folder.path() / "inner/a", "content");
    EXPECT_EQ(fs::status(folder.path()).permissions(), fs::perms::owner_all);
  }
  EXPECT_TRUE(fs::is_empty(scratch.path()));
  EXPECT_THAT([&] { const TempFolder folder(scratch / "absent"); }, fails_with("absent", "TMPDIR"));
}

}  // namespace
}  // namespace kerndock::test
