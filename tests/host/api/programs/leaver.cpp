// usage: leaver WAY DEVICE FEATURES_PLUGIN
// Uses the library and then exits, in one of the ways that applications do.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iostream>
#include <kerndock/host.hpp>
#include <optional>

namespace {

using namespace kerndock::embed;

/// Made before any plugin is loaded, and so destroyed after the plugins' own statics.
struct Everything {
  std::optional<Host> host;
  std::optional<Buffer<int32_t>> buffer;
  std::optional<Call> call;
};

void use(Everything& all, const std::string& features) {
  all.host->load(features);
  all.buffer = all.host->buffer<int32_t>({1 << 20});
  std::vector<int32_t> large(1 << 20);  // starts the threads
  all.host->call("vector.add").bind("a", large).bind("b", large).bind("out", *all.buffer).run();
  const Tensor first = all.host->on_device(all.buffer->address(), {1});
  all.call = all.host->call("sdk_features.count_calls").bind("out", first).launch();
}

std::string process_state() {
  std::string state;
  for (char** entry = environ; *entry != nullptr; ++entry) state += *entry;
  for (int signal = 1; signal < SIGRTMIN - 2; ++signal) {  // the C library keeps two for itself
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state += std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler));
  }
  return state;
}

/// Causes warnings, a failed check and an error, for each of which the command would print.
void cause_messages(const std::string& device) {
  const std::string before = process_state();
  const Host on_default_device;
  const Host host(device);
  std::vector<float> x(4);
  host.call("core.fill").bind("x", x).set("value", 1).set_block(32).run();
  host.run_text(R"({"buffers": {"x": {"dtype": "int32", "shape": [4]}},
    "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}}],
    "checks": [{"buffer": "x", "equals": 1}]})");
  kerndock_plugin_load(host.get(), "absent");
  if (process_state() != before) throw std::runtime_error("a signal or a variable has changed");
}

void fork_and_exit() {
  std::cout.flush();
  if (fork() == 0) std::exit(0);
  int status = 0;
  if (wait(&status) < 0 || status != 0) throw std::runtime_error("the child did not exit cleanly");
  if (std::filesystem::is_empty(std::filesystem::temp_directory_path())) {
    throw std::runtime_error("the child took the parent's folder");
  }
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string way = argv[1];
  const std::string device = argv[2];
  const std::string features = argv[3];
  static auto* const leaked = new Everything;
  if (way == "open") {
    leaked->host.emplace(device);
    use(*leaked, features);
  } else if (way == "fork") {
    leaked->host.emplace("emu");  // CUDA does not survive a fork
    fork_and_exit();
  } else if (way == "static") {
    static Everything all{Host(device)};
    use(all, features);
  } else if (way == "static_after_job") {
    static const Host host(device, {std::filesystem::path(features).parent_path()});
    host.run_text(R"({"buffers": {"x": {"dtype": "int32", "shape": [1]}},
      "steps": [{"op": "sdk_features.count_calls", "args": {"out": "x"}}]})");
  } else if (way == "quiet") {
    cause_messages(device);
  } else {
    throw std::runtime_error("unknown way: " + way);
  }
  std::cout << "done\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
