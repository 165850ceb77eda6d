#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/source.hpp"
#include "platform/output_file.hpp"
#include "platform/thread_pool.hpp"

// Reading and writing arrays in files of any format. Every error names the file.
namespace kerndock::formats {

/// A table's column, by its index or by its name in the header.
using Column = std::variant<size_t, std::string>;

/// How a table is spelled. The reader finds out whatever is not given.
struct Dialect {
  std::optional<char> separator;  // a space stands for any run of spaces and tabs
  std::optional<char> decimal;
};

/// What a job says about a file that it reads.
struct ReadOptions {
  std::optional<std::string> format;  // in place of the file's extension
  std::optional<DType> dtype;         // what raw bytes hold; any other format is converted to it
  std::optional<int> channels;        // converts a picture to 1, 3 or 4
  std::optional<std::string> key;     // picks one of an archive's arrays
  std::vector<Column> columns;        // of a table; none means all
  std::optional<size_t> skip;         // the lines above a table's first row of numbers
  std::optional<size_t> rows;         // of numbers; whatever is below them is not read
  Dialect dialect;
};

/// What a job says about an array that it writes.
struct WriteOptions {
  std::optional<std::string> format;
  std::optional<std::array<double, 2>> range;  // the values that a picture shows as black and white
  std::string buffer = "arr_0";                // names the array in a file that can hold several
  std::optional<std::string> key;              // names it otherwise, in an archive
  bool shares_file = false;                    // with other arrays, so that it has no plain header
  bool compress = false;
  std::vector<std::string> columns;  // a table's header
  Dialect dialect;
  bool updates_archive = false;  // the archive that is there now keeps its other arrays
};

/// One of the arrays that go into a file.
struct Array {
  TensorType type;
  WriteOptions options;
  const Source* source = nullptr;  // needed only for writing
};

/// An archive whose directory has been read. It opens the array that the options pick.
using Archive = std::function<SourcePtr(const ReadOptions& options)>;

/// Open archives, by path and format. Code that opens many arrays keeps one of these, so that each
/// archive is opened and listed once.
using Archives = std::map<std::pair<std::filesystem::path, std::string_view>, Archive>;

/// Opens an array for reading. A file that is cut short or has a damaged header is an error here,
/// but an archive's checksum is tested only by the first read.
SourcePtr open(const std::filesystem::path& path, const ReadOptions& options = {},
               Archives* archives = nullptr);

/// Fails if the file's format cannot hold such an array. Gives the file's size where the type
/// alone settles it. Does not touch the file system.
std::optional<size_t> check_writable(const std::filesystem::path& path, const TensorType& type,
                                     const WriteOptions& options = {});

/// Fails if the file cannot hold these arrays together, each of which it could hold alone.
void check_shared(const std::filesystem::path& path, std::span<const Array> arrays);

/// Returns the bytes that precede the elements, if the format stores those as they are in memory.
std::optional<std::string> plain_header(const std::filesystem::path& path, const TensorType& type,
                                        const WriteOptions& options);

/// Writes such a header, and returns the place where the caller is to put the elements. Returns
/// null if the format has no plain header, or the array is empty.
std::byte* map_elements(platform::OutputFile& file, const TensorType& type,
                        const WriteOptions& options);

/// Fills the file, and leaves committing it to the caller.
void write(platform::OutputFile& file, std::span<const Array> arrays, platform::ThreadPool& pool);

}  // namespace kerndock::formats
