#include "platform/private_files.hpp"

#include "platform/windows/win32.hpp"

// These need windows.h first.
#include <aclapi.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.hpp"
#include "platform/input_file.hpp"

namespace kerndock::platform {
namespace {

struct FreeLocalMemory {
  void operator()(void* memory) const { LocalFree(memory); }
};
using LocalMemory = std::unique_ptr<void, FreeLocalMemory>;

/// The account under which this process runs.
class CurrentUser {
 public:
  CurrentUser() {
    HANDLE opened = nullptr;
    OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
    const Handle token(opened);
    DWORD size = 0;
    if (!GetTokenInformation(opened, TokenUser, bytes_.data(), sizeof bytes_, &size))
      throw input_error("cannot tell who the user is: {}", last_error());
    GetTokenInformation(opened, TokenOwner, owner_bytes_.data(), sizeof owner_bytes_, &size);
  }

  PSID id() const { return reinterpret_cast<const TOKEN_USER*>(bytes_.data())->User.Sid; }

  /// Whether an account is this one, the one that owns its new files, or an administrator.
  bool trusts(PSID account) const {
    PSID owner = reinterpret_cast<const TOKEN_OWNER*>(owner_bytes_.data())->Owner;
    return EqualSid(account, id()) || (owner != nullptr && EqualSid(account, owner)) ||
           std::ranges::any_of(
               std::array{WinLocalSystemSid, WinBuiltinAdministratorsSid, WinCreatorOwnerSid,
                          WinCreatorOwnerRightsSid},
               [&](WELL_KNOWN_SID_TYPE kind) { return IsWellKnownSid(account, kind) != 0; });
  }

 private:
  using TokenBytes = std::array<std::byte, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE>;
  alignas(TOKEN_USER) TokenBytes bytes_{};
  alignas(TOKEN_OWNER) TokenBytes owner_bytes_{};
};

constexpr DWORD writing_rights = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE |
                                 WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;

}  // namespace

std::optional<Exposure> exposure_of(const std::filesystem::path& path) {
  if (!attributes_of(path)) return std::nullopt;
  PSID owner = nullptr;
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD status = GetNamedSecurityInfoW(system_path(path).c_str(), SE_FILE_OBJECT,
                                             OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                             &owner, nullptr, &list, nullptr, &descriptor);
  const LocalMemory memory(descriptor);
  const CurrentUser user;
  if (status != ERROR_SUCCESS || owner == nullptr || !user.trusts(owner)) return Exposure::foreign;
  if (list == nullptr) return Exposure::writable;
  Exposure exposure = Exposure::none;
  void* found = nullptr;
  for (DWORD index = 0; GetAce(list, index, &found); ++index) {
    auto* entry = static_cast<ACCESS_ALLOWED_ACE*>(found);
    if (entry->Header.AceType != ACCESS_ALLOWED_ACE_TYPE || user.trusts(&entry->SidStart)) continue;
    if ((entry->Mask & writing_rights) != 0) return Exposure::writable;
    exposure = Exposure::readable;
  }
  return exposure;
}

void make_private(const std::filesystem::path& path) {
  if (exposure_of(path) == Exposure::foreign) return;
  const CurrentUser user;
  EXPLICIT_ACCESSW access{FILE_ALL_ACCESS, SET_ACCESS, SUB_CONTAINERS_AND_OBJECTS_INHERIT};
  BuildTrusteeWithSidW(&access.Trustee, user.id());
  PACL list = nullptr;
  if (SetEntriesInAclW(1, &access, nullptr, &list) != ERROR_SUCCESS) return;
  const LocalMemory memory(list);
  SetNamedSecurityInfoW(system_path(path).data(), SE_FILE_OBJECT,
                        DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, nullptr,
                        nullptr, list, nullptr);
}

void make_private_folder(const std::filesystem::path& folder) {
  if (CreateDirectoryW(system_path(folder).c_str(), nullptr)) make_private(folder);
}

std::string read_trusted_file(const std::filesystem::path& path) {
  if (exposure_of(path) >= Exposure::writable)
    throw input_error("another user may have written {}", path.string());
  return read_file(path);
}

}  // namespace kerndock::platform
