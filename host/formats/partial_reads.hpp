#pragma once

#include "formats/formats.hpp"

// What would be lost if a job replaced a file that it has read.
namespace kerndock::formats {

/// Whether the file is an archive that is written in the format in which it is read. Such a file
/// can be updated, with WriteOptions::updates_archive, and then loses nothing.
bool is_archive_update(const std::filesystem::path& path, std::span<const ReadOptions> reads,
                       const WriteOptions& written);

/// Names a part of the file that none of the `reads` takes and that writing the `arrays` would not
/// restore, such as "its header". Gives nothing if the job has read the whole file. This reads the
/// file again, so it is meant only for a file that is about to be replaced.
std::optional<std::string> unread_part(const std::filesystem::path& path,
                                       std::span<const ReadOptions> reads,
                                       std::span<const Array> arrays);

}  // namespace kerndock::formats
