#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <set>

#include "core/error.hpp"
#include "fuzz/targets.hpp"
#include "platform/input_file.hpp"
#include "support/built.hpp"

// A short run of `./dev fuzz`, the same every time. The emulator's tests do this for PTX and
// fatbins.
namespace kerndock::fuzz {
namespace {

namespace fs = std::filesystem;

/// Changes a byte, or drops, repeats or moves a few.
std::string mutated(std::string bytes, std::mt19937& random) {
  const size_t place = random() % bytes.size();
  const std::string other = bytes.substr(random() % bytes.size(), random() % 8 + 1);
  switch (random() % 5) {
    case 0:
      return bytes.replace(place, 1, 1, static_cast<char>(random()));
    case 1:
      return bytes.replace(place, 1, 1, "0189-.,\"\n\xff"[random() % 10]);
    case 2:
      return bytes.erase(place, other.size());
    case 3:
      return bytes.insert(place, other);
    default:
      return bytes.replace(place, other.size(), other);
  }
}

/// `seeds` is a file or a folder. Some mutations must be taken and some refused, or they would
/// reach little of the parser.
void expect_mutations_survived(void (*target)(std::string_view), const fs::path& seeds) {
  const fs::path path = KERNDOCK_SEEDS / seeds;
  const std::set<fs::path> files =
      is_directory(path) ? std::set<fs::path>(fs::directory_iterator(path), {}) : std::set{path};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int taken = 0;
  int refused = 0;
  for (const fs::path& file : files) {
    const std::string bytes = platform::read_file(file);
    for (size_t round = 0; round < 600 / files.size(); ++round) {
      const std::string input = mutated(bytes, random);
      try {
        target(input);
        ++taken;
      } catch (const Error&) {
        ++refused;
      } catch (const std::exception& fault) {
        FAIL() << fault.what() << ": " << testing::PrintToString(input);
      }
    }
  }
  EXPECT_GT(taken, 0);
  EXPECT_GT(refused, 0);
}

TEST(Mutated, JobsAreParsedOrRefused) {
  expect_mutations_survived(fuzz_job, "../../configs/every_key.json");
}

TEST(Mutated, ExpressionsHaveOneValueAloneAndInAFill) {
  expect_mutations_survived(fuzz_expression, "expression");
}

TEST(Mutated, DeclarationsAreParsedOrRefused) {
  expect_mutations_survived(fuzz_declaration, "declaration");
}

TEST(Mutated, SuppressionsAreParsedOrRefused) {
  expect_mutations_survived(fuzz_suppressions, "suppressions");
}

TEST(Mutated, T1FilesAreParsedOrRefused) { expect_mutations_survived(fuzz_t1, "t1"); }

TEST(Mutated, ArrayFilesAreReadOrRefused) {
  expect_mutations_survived(fuzz_npy, "npy");
  expect_mutations_survived(fuzz_npz, "npz");
  expect_mutations_survived(fuzz_safetensors, "safetensors");
}

TEST(Mutated, TablesThatAreReadCanBeWrittenAndReadAgain) {
  expect_mutations_survived(fuzz_table, "table");
}

TEST(Mutated, LibrariesAreInspectedOrRefused) {
  const auto inspect = [](std::string_view bytes) {
    fuzz_symbols(bytes);
    fuzz_library(bytes);
  };
  expect_mutations_survived(inspect, test::built("tests/fuzz/libseed_library.so"));
}

// A seed that emu refuses to decode would leave its instructions unfuzzed.
TEST(Seeds, OfPtxAreDecoded) {
  for (const fs::path& file : fs::directory_iterator(KERNDOCK_SEEDS "/ptx")) {
    try {
      fuzz_ptx(platform::read_file(file));
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::device) << file << ": " << error.what();
    }
  }
}

}  // namespace
}  // namespace kerndock::fuzz
