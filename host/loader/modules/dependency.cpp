#include "loader/modules/dependency.hpp"

#include <map>
#include <mutex>

#include "core/error.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {

bool Dependency::is_current() const {
  if (is_stamp_proof && platform::stamp_of(path) == stamp) return true;
  const Dependency now = examine_file_once(path);
  return now.digest == digest && now.stamp.has_value() == stamp.has_value();
}

bool Dependency::is_older_than(std::chrono::system_clock::time_point time) const {
  using namespace std::chrono_literals;
  if (!stamp) return true;
  // FAT counts in steps of two seconds, and other file systems in the ticks of the kernel's clock.
  const std::chrono::nanoseconds changed(stamp->changed_ns);
  return changed + (changed % 10ms == 0ns ? 2s : 20ms) < time.time_since_epoch();
}

Dependency examine_file(const std::filesystem::path& path) {
  const auto now = std::chrono::system_clock::now();
  Dependency dependency{.path = path, .stamp = platform::stamp_of(path)};
  if (!dependency.stamp) return dependency;
  std::string text;
  try {
    text = platform::read_file(path);
  } catch (const Error&) {  // a folder, or a file that the compiler cannot read either
    return dependency;
  }
  dependency.digest = storage::digest(text);
  dependency.is_stamp_proof = dependency.is_older_than(now);
  dependency.directives = std::make_shared<Directives>(read_directives(text));
  return dependency;
}

Dependency examine_file_once(const std::filesystem::path& path) {
  static std::mutex mutex;
  static std::map<std::filesystem::path::string_type, Dependency> known;
  const auto stamp = platform::stamp_of(path);
  if (!stamp) return {path};
  const std::scoped_lock lock(mutex);
  Dependency& dependency = known[path.native()];
  if (!dependency.is_stamp_proof || dependency.stamp != stamp) dependency = examine_file(path);
  return dependency;
}

}  // namespace kerndock::loader
