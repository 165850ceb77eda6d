#pragma once

#include <kerndock/host.hpp>
#include <numeric>

#include "host/scoped_variable.hpp"
#include "support/command.hpp"

namespace kerndock::test {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

/// Returns the path of the plugin that uses every feature of the SDK.
inline std::string features_plugin() { return built("tests/sdk/sdk_features.so"); }

/// first, first + 1, ...
template <class T>
std::vector<T> counting(size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Matches a callable that throws an embed::Error with this result, whose text has every part.
template <class... Parts>
auto refuses(kerndock_result result, const Parts&... parts) {
  return testing::Throws<embed::Error>(
      testing::AllOf(testing::Property(&embed::Error::result, result),
                     testing::Property(&embed::Error::what, mentions(parts...))));
}

inline bool library_sees_gpu() {
  const auto devices = nlohmann::json::parse(embed::detail::text_from(kerndock_list_devices));
  return devices[0]["id"] != "emu" && !devices[0].contains("unusable");
}

/// A test of the library that is written once and runs on each device, out of sight of the user's
/// plugins, cache and settings.
class HostTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!on_emu() && !library_sees_gpu()) GTEST_SKIP() << "there is no GPU";
    host.emplace(GetParam(), std::vector{scratch.path().string()},
                 [this](int32_t level, const char* message) {
                   if (level != KERNDOCK_LOG_DEBUG) log.emplace_back(message);
                 });
  }

  static bool on_emu() { return GetParam() == "emu"; }

  template <class T>
  embed::Buffer<T> buffer_of(const std::vector<T>& values) const {
    const auto buffer = host->buffer<T>({std::ssize(values)});
    buffer.upload(values.data(), values.size());
    return buffer;
  }

  /// Puts a copy of a plugin's file where the host looks for `name`.
  void install(const std::filesystem::path& file, const std::string& name) const {
    std::filesystem::copy_file(file, scratch / (name + ".so"),
                               std::filesystem::copy_options::overwrite_existing);
  }

  Scratch scratch;
  const ScopedVariable cache_dir{"KERNDOCK_CACHE_DIR", scratch / "cache"};
  const ScopedVariable data_home{"XDG_DATA_HOME", scratch / "data"};
  const ScopedVariable plugin_path{"KERNDOCK_PLUGIN_PATH", ""};
  const ScopedVariable sanitize{"KERNDOCK_SANITIZE", ""};
  std::vector<std::string> log;
  std::optional<embed::Host> host;
};

}  // namespace kerndock::test
