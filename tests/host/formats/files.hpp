#pragma once

#include <algorithm>
#include <random>

#include "formats/formats.hpp"
#include "host/core/arrays.hpp"
#include "platform/input_file.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {

/// Opens a file of this name and content.
inline SourcePtr opened(const std::string& name, std::string_view content,
                        const formats::ReadOptions& options = {}) {
  return formats::open(Scratch().write(name, content), options);
}

/// A callable, for fails_with.
inline auto opening(const std::string& name, const std::string& content,
                    const formats::ReadOptions& options = {}) {
  return [=] { opened(name, content, options); };
}

/// The content of the file that these arrays give.
inline std::string written(const std::string& name, const std::vector<formats::Array>& arrays) {
  const Scratch scratch;
  platform::ThreadPool pool(3);
  platform::OutputFile file(scratch / name);
  formats::write(file, arrays, pool);
  file.commit();
  return platform::read_file(scratch / name);
}

/// The content of the file that one array gives.
inline std::string written(const std::string& name, const SourcePtr& source,
                           const formats::WriteOptions& options = {}) {
  return written(name, std::vector{formats::Array{source->type(), options, source.get()}});
}

/// The content of the file that several arrays give, each under a buffer's name.
inline std::string written_together(const std::string& name,
                                    const std::vector<std::pair<std::string, SourcePtr>>& buffers) {
  std::vector<formats::Array> arrays;
  arrays.reserve(buffers.size());
  for (const auto& [buffer, source] : buffers) {
    arrays.push_back({source->type(), {.buffer = buffer}, source.get()});
  }
  return written(name, arrays);
}

inline std::string bytes(std::initializer_list<int> values) {
  return {values.begin(), values.end()};
}

/// EXIF data that holds only an orientation.
inline std::string exif_orientation(int orientation, bool big_endian = true) {
  const auto number = [&](int value, size_t size) {
    std::string digits = bytes({value % 256, value / 256});
    digits.resize(size);
    if (big_endian) std::ranges::reverse(digits);
    return digits;
  };
  const std::string header = (big_endian ? "MM" : "II") + number(42, 2) + number(8, 4);
  // The entry has the tag 0x112, the type 3 for 16-bit numbers, their count, and a padded value.
  const std::string entry =
      number(0x112, 2) + number(3, 2) + number(1, 4) + number(orientation, 2) + number(0, 2);
  return header + number(1, 2) + entry;
}

inline void expect_every_truncation_refused(const std::string& name, const std::string& content) {
  EXPECT_THAT(opening(name, ""), fails_with(name, "empty"));
  for (size_t length = 4; length < content.size(); ++length) {
    EXPECT_THAT(opening(name, content.substr(0, length)), fails_with(name, "truncated")) << length;
  }
}

/// A file with a wrong byte is read or is refused, and does nothing worse.
inline void expect_damage_survived(const std::string& name, const std::string& content) {
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int refused = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = content;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      elements_of<uint8_t>(opened(name, damaged));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), mentions(name));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace kerndock::test
