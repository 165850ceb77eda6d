// Preloaded, it has the call numbered ACCIDENT_AT go wrong, in the way that ACCIDENT names:
//   kill      SIGKILL, before a call that changes a file, or in the middle of a write
//   full      that call and all later ones find the disk full
//   late      closing a written file below a folder "out" fails, as a network file system's may
//   truncate  a read of a file below a folder "in" finds it cut to half its size
// It then makes the file "accident" in the working folder, to show that the call was reached.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static bool is_due(const char* accident) {
  static atomic_long calls;
  const char* wanted = getenv("ACCIDENT");
  const char* at = getenv("ACCIDENT_AT");
  if (!wanted || !at || strcmp(wanted, accident) != 0) return false;
  if (++calls < strtol(at, NULL, 10)) return false;
  close(open("accident", O_CREAT | O_WRONLY, 0666));
  return true;
}

static bool finds_no_room(void) {
  if (is_due("kill")) (void)raise(SIGKILL);
  if (!is_due("full")) return false;
  errno = ENOSPC;
  return true;
}

/// Whether the path of an open file holds `folder`. It writes that path to `path`, which must hold
/// zeros.
static bool is_below(int file, const char* folder, char path[PATH_MAX]) {
  char link[64];
  (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, PATH_MAX - 1) > 0 && strstr(path, folder);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ssize_t pwrite(int file, const void* from, size_t count, off_t offset) {
  const ssize_t written = REAL(pwrite)(file, from, count / 2, offset);
  if (written < 0 || finds_no_room()) return -1;
  return REAL(pwrite)(file, from, count, offset);
}

int posix_fallocate(int file, off_t offset, off_t length) {
  return finds_no_room() ? ENOSPC : REAL(posix_fallocate)(file, offset, length);
}

int linkat(int old_folder, const char* old_name, int new_folder, const char* new_name, int flags) {
  return finds_no_room() ? -1 : REAL(linkat)(old_folder, old_name, new_folder, new_name, flags);
}

int rename(const char* old_name, const char* new_name) {
  return finds_no_room() ? -1 : REAL(rename)(old_name, new_name);
}

int close(int file) {
  char path[PATH_MAX] = "";
  const bool is_written = (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY;
  const bool fails = is_written && is_below(file, "/out/", path) && is_due("late");
  const int status = (int)syscall(SYS_close, file);
  if (fails) errno = EDQUOT;
  return fails ? -1 : status;
}

ssize_t pread(int file, void* to, size_t count, off_t offset) {
  char path[PATH_MAX] = "";
  struct stat status;
  if (is_below(file, "/in/", path) && is_due("truncate") && fstat(file, &status) == 0 &&
      truncate(path, status.st_size / 2) != 0) {
    abort();
  }
  return REAL(pread)(file, to, count, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
