#include "platform/temp_folder.hpp"

#include <random>

#include "core/error.hpp"
#include "platform/system.hpp"
#include "platform/windows/win32.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

/// Marks a folder among the system's temporary files as ours. Its owner holds it open.
constexpr const wchar_t* lock_name = L"in-use";

/// A process that is killed leaves its folders behind, and cannot remove a DLL that it has loaded.
void remove_abandoned_folders(const fs::path& parent) {
  WIN32_FIND_DATAW entry{};
  HANDLE search = FindFirstFileW(system_path(parent / "kerndock-*.tmp").c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return;
  do {
    const fs::path folder = parent / entry.cFileName;
    const bool is_link = (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
    if (is_link || !DeleteFileW(system_path(folder / lock_name).c_str())) continue;
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  } while (FindNextFileW(search, &entry));
  FindClose(search);
}

Handle make_lock(const fs::path& folder) {
  return own(CreateFileW(system_path(folder / lock_name).c_str(), GENERIC_WRITE, FILE_SHARE_READ,
                         nullptr, CREATE_NEW, FILE_ATTRIBUTE_HIDDEN, nullptr));
}

}  // namespace

TempFolder::TempFolder() : TempFolder(temporary_folder()) {
  in_use_ = make_lock(path_);
  remove_abandoned_folders(path_.parent_path());
}

TempFolder::TempFolder(const fs::path& parent) {
  std::random_device random;
  do {
    path_ = fs::absolute(parent) / fmt::format("{}{:08x}.tmp", name_prefix, random());
    if (CreateDirectoryW(system_path(path_).c_str(), nullptr)) return;
  } while (GetLastError() == ERROR_ALREADY_EXISTS);
  const std::string cause = last_error();
  throw input_error("cannot make a temporary folder in {}: {}; set TMP to a writable folder",
                    parent.string(), cause);
}

TempFolder::~TempFolder() {
  const bool was_locked = static_cast<bool>(std::exchange(in_use_, {}));
  std::error_code failure;
  fs::remove_all(path_, failure);
  if (failure && was_locked) make_lock(path_);  // a DLL is still loaded; a later run will do it
}

}  // namespace kerndock::platform
