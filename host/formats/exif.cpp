#include "formats/codecs.hpp"

namespace kerndock::formats {

int exif_orientation(std::string_view data) {
  constexpr std::string_view signature("Exif\0\0", 6);
  constexpr size_t entry_bytes = 12;
  constexpr size_t orientation_tag = 0x112;
  const std::string_view tiff = data.substr(data.starts_with(signature) ? signature.size() : 0);
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 0;
  // Viewers show a picture whose EXIF data is damaged, so what lies outside reads as zero.
  const auto number = [&](size_t offset, size_t length) {
    size_t value = 0;
    for (size_t k = 0; k < length && offset + length <= tiff.size(); ++k) {
      value = value << 8 | static_cast<uint8_t>(tiff[offset + (big_endian ? k : length - 1 - k)]);
    }
    return value;
  };
  const size_t directory = number(4, 4);
  for (size_t k = 0; k < number(directory, 2); ++k) {
    const size_t entry = directory + 2 + k * entry_bytes;
    if (number(entry, 2) == orientation_tag) return static_cast<int>(number(entry + 8, 2));
  }
  return 0;
}

}  // namespace kerndock::formats
