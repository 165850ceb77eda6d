#pragma once

#include <array>
#include <map>
#include <mutex>

#include "loader/libraries/c_declaration.hpp"
#include "platform/shared_library.hpp"

namespace kerndock::loader {

/// A shared library that knows nothing of Kerndock, and whose C functions a job calls. Each job has
/// its own copy, so the library's variables start afresh in each.
class Library {
 public:
  /// Reads the file. None of its code runs until load().
  Library(std::filesystem::path file, std::filesystem::path scratch);
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  const std::filesystem::path& file() const { return file_; }
  /// Returns a hash that identifies this build of the library.
  const std::string& digest() const;
  /// Refuses a name that the library does not export.
  void require_function(const std::string& name) const;

  /// Loads a copy for the stream's home, if there is none yet. The device must outlast this.
  void load(device::Stream& stream) { on(stream); }

  /// What a call has given.
  struct Outcome {
    /// The result's bytes come first. They are all zero for a void function.
    std::array<std::byte, 8> result{};
    /// A call of CUDA's that failed during this one, if any is known.
    std::optional<std::string> cuda_error;
    /// Whether that was a launch, and the function never asked for its error.
    bool has_unnoticed_launch = false;
  };

  /// Calls a function, and waits for all the work that it has given to the device. It throws if
  /// that work faults. `arguments` has one pointer to the bytes of each parameter.
  Outcome call(device::Stream& stream, const CFunction& function, void* const* arguments);

 private:
  class Instance;
  Instance& on(device::Stream& stream);

  std::filesystem::path file_;
  std::filesystem::path scratch_;
  std::string bytes_;
  platform::LibraryFile contents_;
  mutable std::once_flag digested_;
  mutable std::string digest_;
  std::mutex mutex_;
  std::map<const device::Stream*, std::unique_ptr<Instance>> instances_;
};

using LibraryPtr = std::shared_ptr<Library>;

}  // namespace kerndock::loader
