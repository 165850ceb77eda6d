#include "ptx/fatbin.hpp"

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> ptx_in(const std::string& image) {
  return find_ptx(std::as_bytes(std::span(image)));
}

TEST(Fatbin, PtxTextIsItsOwnImage) {
  const std::string text = kernel_with("");
  EXPECT_THAT(ptx_in(text), ElementsAre(text));
  EXPECT_EQ(fatbin_size(text.c_str()), text.size() + 1);
}

TEST(Fatbin, OfSeveralTargetsTheHighestUpToSm80IsTaken) {
  EXPECT_THAT(ptx_in(built_file("around_80.fatbin")),
              ElementsAre(mentions(".target sm_80", "one")));
}

TEST(Fatbin, OfNewerTargetsTheLowestIsTaken) {
  EXPECT_THAT(ptx_in(built_file("above_80.fatbin")), ElementsAre(mentions(".target sm_86")));
}

TEST(Fatbin, FatbinsInARowGiveAUnitEach) {
  std::string image = built_file("around_80.fatbin");
  EXPECT_EQ(fatbin_size(image.data()), image.size());
  image.resize((image.size() + 7) / 8 * 8);
  image += built_file("above_80.fatbin");
  EXPECT_THAT(ptx_in(image), ElementsAre(mentions("sm_80"), mentions("sm_86")));
}

TEST(Fatbin, MachineCodeAloneIsRefusedWithTheFlagsToRebuild) {
  const std::string cubin = built_file("machine.cubin");
  EXPECT_EQ(fatbin_size(cubin.data()), cubin.size());
  EXPECT_THAT([&] { ptx_in(cubin); }, fails_with("machine code", "code=compute_80"));
  EXPECT_THAT([] { ptx_in(built_file("machine.fatbin")); },
              fails_with("machine code", "code=compute_80"));
}

TEST(Fatbin, CompressedPtxIsUnpacked) {
  // CUDA 13 compresses the first with zstd. The second has LZ4, as CUDA 12 gives to both.
  for (const char* file : {"compressed.fatbin", "quickly_compressed.fatbin"}) {
    const std::vector<std::string> units = ptx_in(built_file(file));
    ASSERT_THAT(units, ElementsAre(mentions(".target sm_80", ".entry", "ret;")));
    EXPECT_THAT(built_file(file), testing::Not(mentions(units[0])));
  }
}

TEST(Fatbin, DamagedCompressedPtxIsAnErrorOrSomeText) {
  for (const char* file : {"compressed.fatbin", "quickly_compressed.fatbin"}) {
    const std::string original = built_file(file);
    size_t refusals = 0;
    for (size_t at = 0; at < original.size(); ++at) {
      std::string image = original;
      image[at] = static_cast<char>(~image[at]);
      try {
        ptx_in(image);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::plugin);
        ++refusals;
      }
    }
    EXPECT_GT(refusals, 20) << file;
  }
}

TEST(Fatbin, AnImageOfAnyKindTellsWhatItHasCodeFor) {
  const auto targets = [](const std::string& image) {
    return targets_of(std::as_bytes(std::span(image)));
  };
  EXPECT_THAT(targets(built_file("around_80.fatbin")),
              ElementsAre("sm_80", "compute_75", "compute_80", "compute_90"));
  EXPECT_THAT(targets(built_file("compressed.fatbin")), ElementsAre("compute_80"));
  EXPECT_THAT(targets(built_file("machine.cubin")), ElementsAre("sm_80"));
  EXPECT_THAT(targets(built_file("arrays.debug.ptx")), ElementsAre("compute_80"));
  EXPECT_THAT(targets("hello"), ElementsAre());
}

TEST(Fatbin, EveryTruncationIsAnError) {
  const std::string image = built_file("above_80.fatbin");
  for (size_t size = 4; size < image.size(); ++size) {
    ASSERT_THAT([&] { ptx_in(image.substr(0, size)); }, fails_with("truncated")) << size;
  }
}

TEST(Fatbin, ACorruptHeaderNeverLeadsOutsideTheImage) {
  const std::string original = built_file("above_80.fatbin");
  for (size_t at = 0; at < 96; ++at) {
    for (const char value : {'\0', '\x7f', '\xff'}) {
      std::string image = original;
      image[at] = value;
      try {
        for (const std::string& unit : ptx_in(image)) EXPECT_THAT(image, mentions(unit));
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::plugin);
      }
    }
  }
}

}  // namespace
}  // namespace kerndock::ptx::test
