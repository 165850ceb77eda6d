#pragma once

#include <zlib.h>

#include <optional>
#include <string>
#include <vector>

// Zip archives made from the format's description, without the project's code.
namespace kerndock::test {

struct ZipPart {
  std::string name;
  std::string content;
  int method = 0;  // 8 deflates
  int flags = 0;
  std::optional<uint64_t> claimed_size;  // for the headers, in place of the content's
};

/// The low `size` bytes of a number, the least significant first.
inline std::string little(uint64_t value, size_t size) {
  return {reinterpret_cast<const char*>(&value), size};
}

/// Returns the raw deflate stream, without zlib's own header and checksum.
inline std::string deflated(const std::string& content) {
  uLongf size = compressBound(content.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(content.data()), content.size());
  return packed.substr(2, size - 6);
}

/// With `zip64`, every size and offset has the form that is meant for those past 4 GiB.
inline std::string zip_of(const std::vector<ZipPart>& parts, bool zip64 = false) {
  const auto narrow = [&](uint64_t value) { return little(zip64 ? UINT32_MAX : value, 4); };
  std::string body;
  std::string directory;
  for (const ZipPart& part : parts) {
    const std::string packed = part.method == 8 ? deflated(part.content) : part.content;
    const uint64_t size = part.claimed_size.value_or(part.content.size());
    const uLong crc =
        crc32_z(0, reinterpret_cast<const Bytef*>(part.content.data()), part.content.size());
    const std::string sizes = little(size, 8) + little(packed.size(), 8);
    const std::string local_extra = zip64 ? little(1, 2) + little(16, 2) + sizes : "";
    const std::string extra = zip64 ? "UT" + little(1, 2) + "x" + little(1, 2) + little(24, 2) +
                                          sizes + little(body.size(), 8)
                                    : "";
    const std::string common = little(45, 2) + little(part.flags, 2) + little(part.method, 2) +
                               little(0, 4) + little(crc, 4) + narrow(packed.size()) +
                               narrow(size) + little(part.name.size(), 2);
    directory += "PK\1\2" + little(45, 2) + common + little(extra.size(), 2) +
                 std::string(10, '\0') + narrow(body.size()) + part.name + extra;
    body += "PK\3\4" + common + little(local_extra.size(), 2) + part.name + local_extra + packed;
  }
  std::string end;
  if (zip64) {
    end = "PK\6\6" + little(44, 8) + little(45, 2) + little(45, 2) + little(0, 8) +
          little(parts.size(), 8) + little(parts.size(), 8) + little(directory.size(), 8) +
          little(body.size(), 8) + "PK\6\7" + little(0, 4) +
          little(body.size() + directory.size(), 8) + little(1, 4);
  }
  return body + directory + end + "PK\5\6" + little(0, 4) + little(parts.size(), 2) +
         little(parts.size(), 2) + narrow(directory.size()) + narrow(body.size()) + little(0, 2);
}

}  // namespace kerndock::test
