#pragma once

#include <windows.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/handle.hpp"

// Between Kerndock's UTF-8 and values, and the wide functions of Windows.
namespace kerndock::platform {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);

/// The system's words for an error.
std::string last_error(DWORD code = GetLastError());

/// Takes ownership of a handle, or of either of the values by which Windows says "no handle".
inline Handle own(HANDLE handle) {
  return handle == INVALID_HANDLE_VALUE ? Handle() : Handle(handle);
}

/// Calls a function that fills a buffer and returns the text's length, or else at least the
/// buffer's size. Empty if it fails.
template <class Fill>
std::wstring text_from(const Fill& fill) {
  for (std::wstring text(MAX_PATH, L'\0');;) {
    const size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
    if (length < text.size()) return text.substr(0, length);
    text.resize(2 * length);
  }
}

/// Returns an absolute path. One of nearly 260 characters gets the prefix that lifts that limit.
std::wstring system_path(const std::filesystem::path& path);

/// Removes the prefix for long paths, which std::filesystem does not know.
std::filesystem::path plain_path(std::wstring path);

/// Opens a file in such a way that others may still read, write, rename and remove it.
Handle open_existing(const std::filesystem::path& path, DWORD access, DWORD flags = 0);

/// Returns the attributes of a file or a folder, or nullopt if there is none.
std::optional<DWORD> attributes_of(const std::filesystem::path& path);
bool is_file(const std::filesystem::path& path);

/// The absolute folders in PATH.
std::vector<std::filesystem::path> folders_on_path();

/// Reads from a handle opened with FILE_FLAG_OVERLAPPED, for which no other thread's read waits.
/// After a failure, GetLastError() is ERROR_OPERATION_ABORTED if the time ran out.
std::optional<size_t> read_overlapped(const Handle& from, uint64_t offset, void* to, size_t size,
                                      DWORD milliseconds = INFINITE);

/// The most bytes that are given to one read or write.
inline constexpr size_t largest_transfer = size_t{1} << 30;

}  // namespace kerndock::platform
