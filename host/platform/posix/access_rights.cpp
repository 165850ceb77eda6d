#include "platform/posix/access_rights.hpp"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <tuple>
#include <vector>

namespace kerndock::platform {
namespace {

constexpr const char* posix_acl = "system.posix_acl_access";
constexpr const char* nfs_acl = "system.nfs4_acl";

/// Returns an extended attribute of a file, which is empty if the file has none of that name.
std::string attribute_of(const std::filesystem::path& file, const char* name) {
  constexpr size_t largest_attribute = 1 << 16;
  if (getxattr(file.c_str(), name, nullptr, 0) <= 0) return {};
  std::string value(largest_attribute, '\0');
  const ssize_t size = getxattr(file.c_str(), name, value.data(), value.size());
  value.resize(size > 0 ? size : 0);
  return value;
}

bool set_attribute(const Handle& file, const char* name, const std::string& value) {
  return fsetxattr(file.get(), name, value.data(), value.size(), 0) == 0;
}

/// When a file changes its group, members of the old group become "others", and some others become
/// members of the group. So both classes get only what both had.
mode_t for_another_group(mode_t mode) {
  const mode_t shared = (mode >> 3) & mode & S_IRWXO;
  return (mode & S_IRWXU) | shared << 3 | shared;
}

/// The same for an ACL. The new group gets nothing, as any named group may have denied its members.
std::string for_another_group(std::string acl) {
  constexpr size_t start = sizeof(posix_acl_xattr_header);
  std::vector<posix_acl_xattr_entry> entries((acl.size() - start) / sizeof(posix_acl_xattr_entry));
  const size_t bytes = entries.size() * sizeof(posix_acl_xattr_entry);
  std::memcpy(entries.data(), &acl[start], bytes);
  unsigned old_group = ACL_READ | ACL_WRITE | ACL_EXECUTE;
  for (posix_acl_xattr_entry& entry : entries) {  // the entry for others is always the last
    if (entry.e_tag == ACL_GROUP_OBJ || entry.e_tag == ACL_MASK) old_group &= entry.e_perm;
    if (entry.e_tag == ACL_GROUP_OBJ) entry.e_perm = 0;
    if (entry.e_tag == ACL_OTHER) entry.e_perm &= old_group;
  }
  std::memcpy(&acl[start], entries.data(), bytes);
  return acl;
}

}  // namespace

void copy_access_rights(const std::filesystem::path& original, const Handle& file) {
  constexpr auto same_owner = static_cast<uid_t>(-1);
  constexpr auto same_group = static_cast<gid_t>(-1);
  struct stat old{};
  if (stat(original.c_str(), &old) != 0) return;
  const bool keeps_group = fchown(file.get(), same_owner, old.st_gid) == 0;

  // The new file may have inherited an ACL from its folder, which the old one did not have.
  fremovexattr(file.get(), posix_acl);
  // If a call below fails, the file stays private.
  if (const std::string acl = attribute_of(original, posix_acl); !acl.empty()) {
    set_attribute(file, posix_acl, keeps_group ? acl : for_another_group(acl));
  } else if (const std::string nfs = attribute_of(original, nfs_acl); !nfs.empty()) {
    if (keeps_group) set_attribute(file, nfs_acl, nfs);
  } else {
    fchmod(file.get(), keeps_group ? old.st_mode & ACCESSPERMS : for_another_group(old.st_mode));
  }
  // Only a privileged user may give a file away, and then may no longer change it.
  std::ignore = fchown(file.get(), old.st_uid, same_group);
}

}  // namespace kerndock::platform
