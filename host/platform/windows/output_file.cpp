#include "platform/output_file.hpp"

#include <algorithm>
#include <vector>

#include "core/error.hpp"
#include "platform/descriptor_permit.hpp"
#include "platform/file_identity.hpp"
#include "platform/stray_files.hpp"
#include "platform/windows/win32.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

fs::path existing_ancestor(fs::path path) {
  do {
    path = path.parent_path();
  } while (!attributes_of(path) && path.has_relative_path());
  return path;
}

bool make_folders(const fs::path& folder) {
  if (attributes_of(folder) || !folder.has_relative_path()) return true;
  return make_folders(folder.parent_path()) &&
         (CreateDirectoryW(system_path(folder).c_str(), nullptr) ||
          GetLastError() == ERROR_ALREADY_EXISTS);
}

/// Gives `file` the ACL of `original`, and its group and owner where this user may assign them.
void copy_security(const fs::path& original, const fs::path& file) {
  for (const SECURITY_INFORMATION part :
       {GROUP_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION, DACL_SECURITY_INFORMATION}) {
    DWORD size = 0;
    GetFileSecurityW(system_path(original).c_str(), part, nullptr, 0, &size);
    std::vector<std::byte> descriptor(size);
    if (GetFileSecurityW(system_path(original).c_str(), part, descriptor.data(), size, &size)) {
      SetFileSecurityW(system_path(file).c_str(), part, descriptor.data());
    }
  }
}

/// Marks a file for deletion, or unmarks it. FILE_FLAG_DELETE_ON_CLOSE could not be taken back.
bool delete_on_close(const Handle& file, bool wanted) {
  FILE_DISPOSITION_INFO disposition{static_cast<BOOLEAN>(wanted)};
  return SetFileInformationByHandle(file.get(), FileDispositionInfo, &disposition,
                                    sizeof disposition);
}

/// Whether a folder is on a server. Some refuse writes to a file that is marked for deletion.
bool is_remote(const fs::path& folder) {
  return folder.native().starts_with(LR"(\\)") ||
         GetDriveTypeW(folder.root_path().c_str()) == DRIVE_REMOTE;
}

/// Replaces even a file that is open, where the file system can (NTFS), in one step.
bool rename_over(const Handle& file, const fs::path& name) {
  constexpr auto with_flags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);  // FileRenameInfoEx
  constexpr BOOLEAN replace = 1;
  constexpr BOOLEAN even_if_open = 2;
  const std::wstring full = system_path(name);
  std::vector<FILE_RENAME_INFO> request(2 +
                                        full.size() * sizeof(wchar_t) / sizeof(FILE_RENAME_INFO));
  request[0].FileNameLength = static_cast<DWORD>(full.size() * sizeof(wchar_t));
  std::ranges::copy(full, reinterpret_cast<wchar_t*>(reinterpret_cast<char*>(request.data()) +
                                                     offsetof(FILE_RENAME_INFO, FileName)));
  const auto attempt = [&](FILE_INFO_BY_HANDLE_CLASS kind, BOOLEAN flags) {
    request[0].ReplaceIfExists = flags;
    return SetFileInformationByHandle(file.get(), kind, request.data(),
                                      static_cast<DWORD>(request.size() * sizeof request[0]));
  };
  return attempt(FileRenameInfo, replace) || attempt(with_flags, replace | even_if_open);
}

/// Replaces an open file in two steps, where it can only be renamed. That happens when an output
/// replaces an input on FAT or on a share.
bool rename_after_moving_aside(const Handle& file, const fs::path& name, const fs::path& own) {
  const Handle old = open_existing(name, DELETE);
  if (!old || !rename_over(old, own.native() + L".old")) return false;
  const bool renamed = rename_over(file, name);
  const DWORD cause = GetLastError();
  if (renamed) {
    delete_on_close(old, true);
  } else {
    rename_over(old, name);
  }
  SetLastError(cause);
  return renamed;
}

}  // namespace

size_t descriptor_limit() { return size_t{1} << 24; }  // the size of a process's table of handles

bool OutputFile::examine_place() const {
  const auto existing = attributes_of(target_);
  if (!target_.has_filename() || target_.native().starts_with(LR"(\\.\)") ||
      (existing && !is_file(target_))) {
    throw input_error("cannot write {}: it is a folder or a device, not a file", path_.string());
  }
  // A colon would name a hidden stream of another file.
  if (target_.relative_path().native().find_first_of(L"<>:\"|?*") != std::wstring::npos) {
    throw input_error("cannot write {}: Windows allows none of < > : \" | ? * in a name",
                      path_.string());
  }
  if ((existing.value_or(0) & FILE_ATTRIBUTE_READONLY) != 0) {
    throw input_error("cannot write {}: it is read-only", path_.string());
  }
  if (existing && !open_existing(target_, DELETE) && GetLastError() != ERROR_FILE_NOT_FOUND) fail();
  const fs::path nearest = existing ? target_ : existing_ancestor(target_);
  if ((attributes_of(nearest).value_or(0) & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
      !open_existing(nearest, 0, FILE_FLAG_BACKUP_SEMANTICS)) {
    throw input_error("cannot write {}: {} is a link to nothing; make what it leads to",
                      path_.string(), nearest.string());
  }
  return existing.has_value();
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(real_path(path_)) {
  const bool replaces = examine_place();
  const fs::path folder = existing_ancestor(target_);
  temporary_ = claim_stray_name(folder);
  handle_ = own(CreateFileW(system_path(temporary_).c_str(), GENERIC_READ | GENERIC_WRITE | DELETE,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            CREATE_NEW, 0, nullptr));
  if (!handle_) {
    const DWORD cause = GetLastError();
    release_stray_name(temporary_);
    SetLastError(cause);
    fail();
  }
  if (replaces) copy_security(target_, temporary_);
  if (!is_remote(folder)) delete_on_close(handle_, true);
}

OutputFile::~OutputFile() {
  if (temporary_.empty()) return;
  mapping_.reset();
  delete_on_close(handle_, true);
  handle_ = {};
  release_stray_name(temporary_);
}

void OutputFile::reserve(size_t size) {
  if (size == size_) return;
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = static_cast<int64_t>(size);
  if (!SetFileInformationByHandle(handle_.get(), FileEndOfFileInfo, &end, sizeof end)) fail();
  size_ = size;
}

std::span<std::byte> OutputFile::map(size_t size) {
  mapping_.reset();
  reserve(size);
  if (size == 0) return {};
  const Handle section =
      own(CreateFileMappingW(handle_.get(), nullptr, PAGE_READWRITE, 0, 0, nullptr));
  void* address = section ? MapViewOfFile(section.get(), FILE_MAP_WRITE, 0, 0, size) : nullptr;
  if (address == nullptr) fail();
  mapping_ = Pages(static_cast<std::byte*>(address), UnmapPages{size});
  return {mapping_.get(), size};
}

void OutputFile::prefault(std::span<std::byte> /*part*/) {}  // Windows can do so only for reading

const fs::path& OutputFile::temporary_name() {
  if (!delete_on_close(handle_, false)) fail();  // nobody could open it otherwise
  return temporary_;
}

void OutputFile::write(std::string_view content) {
  mapping_.reset();
  reserve(content.size());
  if (!SetFilePointerEx(handle_.get(), {}, nullptr, FILE_BEGIN)) fail();
  for (DWORD count = 0; !content.empty(); content.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min(content.size(), largest_transfer));
    if (!WriteFile(handle_.get(), content.data(), size, &count, nullptr)) fail();
  }
}

// The handle stays open, because closing it would delete the file, and handles are plentiful.
void OutputFile::close() { mapping_.reset(); }

void OutputFile::prepare() {
  mapping_.reset();
  examine_place();
  if (!make_folders(target_.parent_path())) fail();
  is_prepared_ = true;
}

void OutputFile::commit() {
  if (!is_prepared_) prepare();
  if (!delete_on_close(handle_, false)) fail();
  if (!rename_over(handle_, target_) &&
      !(is_file(target_) && rename_after_moving_aside(handle_, target_, temporary_))) {
    fail();
  }
  handle_ = {};  // while it is open for writing, few programs could read it
  release_stray_name(std::exchange(temporary_, {}));
}

void OutputFile::fail() const {
  const DWORD cause = GetLastError();
  throw input_error("cannot write {}: {}", path_.string(),
                    cause == ERROR_SHARING_VIOLATION ? "another program has it open; close it there"
                                                     : last_error(cause));
}

}  // namespace kerndock::platform
