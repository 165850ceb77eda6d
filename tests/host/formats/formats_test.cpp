#include <numeric>

#include "host/formats/files.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

TEST(Formats, TheExtensionCountsInAnyCaseAndFormatOverridesIt) {
  EXPECT_THAT(doubles_of(opened("A.BIN", "AB", {.dtype = DType::uint8})), ElementsAre(65, 66));
  EXPECT_THAT(doubles_of(opened("a.npy", "AB", {.format = "Raw", .dtype = DType::uint8})),
              ElementsAre(65, 66));
  EXPECT_EQ(written("a.dat", array_of<char>({DType::int8, {2}}, {'h', 'i'}), {.format = ".bin"}),
            "hi");
}

TEST(Formats, AnUnknownOneIsAnsweredWithTheKnown) {
  EXPECT_THAT(opening("a.dat", "x"), fails_with("a.dat", ".npy", ".jpg", "\"format\""));
  EXPECT_THAT(opening("a", "x"), fails_with("no extension"));
  EXPECT_THAT(opening("a", "x", {.format = "pgn"}), fails_with("did you mean \"png\""));
}

TEST(Formats, OptionsForPicturesAreRefusedElsewhere) {
  EXPECT_THAT(opening("a.npy", "x", {.channels = 3}), fails_with("\"channels\" is for pictures"));
  EXPECT_THAT([] { formats::check_writable("a.npy", {}, {.range = {{0, 1}}}); },
              fails_with("\"range\" is for pictures"));
}

TEST(Raw, IsAFlatArrayOfTheGivenDType) {
  const SourcePtr source = opened("a.raw", bytes({1, 0, 0xfe, 0xff}), {.dtype = DType::int16});
  EXPECT_EQ(to_string(source->type()), "int16[2]");
  EXPECT_THAT(doubles_of(source), ElementsAre(1, -2));
  EXPECT_EQ(opened("a.raw", "", {.dtype = DType::int16})->type().size(), 0);
}

TEST(Raw, NeedsADTypeThatDividesItsSize) {
  EXPECT_THAT(opening("a.bin", "1234"), fails_with("a.bin", "\"dtype\""));
  EXPECT_THAT(opening("a.bin", "12345", {.dtype = DType::float32}),
              fails_with("5 bytes", "float32"));
}

TEST(Raw, IsReadOnlyWhenAskedAndPastFourGibibytes) {
  const Scratch scratch;
  const auto path = scratch.write("sparse.bin", "");
  std::ofstream(path, std::ios::binary).seekp(1LL << 33) << "end";
  EXPECT_THAT(elements_of<char>(formats::open(path, {.dtype = DType::int8}), (1LL << 33) - 1, 4),
              ElementsAre(0, 'e', 'n', 'd'));
}

TEST(Raw, AnArrayOfManyPiecesIsWrittenInOrder) {
  std::vector<int32_t> elements(piece_bytes / 4 * 3 + 17);
  std::iota(elements.begin(), elements.end(), 0);
  const SourcePtr source = array_of({DType::int32, {std::ssize(elements)}}, elements);
  EXPECT_TRUE(written("a.bin", source) ==
              std::string_view(reinterpret_cast<char*>(elements.data()), elements.size() * 4));
  EXPECT_EQ(formats::check_writable("a.bin", source->type()), elements.size() * 4);
}

}  // namespace
}  // namespace kerndock::test
