#include "platform/file_identity.hpp"

#include "platform/windows/win32.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

std::optional<FileIdentity> identity_if_present(const fs::path& path) {
  const Handle file = open_existing(path, FILE_READ_ATTRIBUTES, FILE_FLAG_BACKUP_SEMANTICS);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (!file || !GetFileInformationByHandle(file.get(), &facts)) return std::nullopt;
  const uint64_t index = uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow;
  // Some network drives give every file the index 0.
  return FileIdentity{
      facts.dwVolumeSerialNumber, index != 0 ? index : fs::hash_value(real_path(path)), {}};
}

}  // namespace

fs::path real_path(const fs::path& path) {
  std::wstring real = system_path(path);
  if ((attributes_of(path).value_or(0) & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    if (const Handle file = open_existing(path, 0, FILE_FLAG_BACKUP_SEMANTICS)) {
      real = text_from([&](wchar_t* to, DWORD size) {
        return GetFinalPathNameByHandleW(file.get(), to, size, 0);
      });
    }
  }
  return plain_path(real);
}

FileIdentity entry_identity(const fs::path& path) {
  const fs::path real = real_path(path);
  fs::path folder = real.parent_path();
  while (!attributes_of(folder) && folder.has_relative_path()) folder = folder.parent_path();
  const std::optional<FileIdentity> known = identity_if_present(folder);
  FileIdentity entry = known.value_or(FileIdentity());
  entry.below = known ? real.native().substr(folder.native().size()) : real.native();
  const auto length = static_cast<int>(entry.below.size());
  LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, entry.below.data(), length, entry.below.data(),
               length);
  return entry;
}

FileIdentity file_identity(const fs::path& path) {
  const std::optional<FileIdentity> present = identity_if_present(path);
  return present ? *present : entry_identity(path);
}

}  // namespace kerndock::platform
