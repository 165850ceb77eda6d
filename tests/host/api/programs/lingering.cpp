// A plugin whose ops are still running when the process begins to exit.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <kerndock/plugin.hpp>
#include <thread>

namespace {

using namespace kerndock;
using namespace std::chrono_literals;

std::atomic<bool> statics_are_destroyed;

struct Witness {
  ~Witness() { statics_are_destroyed = true; }
} witness;

/// Tells the application that it may exit now.
void announce() { const std::ofstream file("running"); }

/// Takes a fifth of a second, and aborts if the plugin's statics are destroyed in that time.
void dawdle(Call& /*call*/, Out<int> /*out*/) {
  announce();
  std::this_thread::sleep_for(200ms);
  if (!statics_are_destroyed) return;
  std::fputs("the plugin's statics were destroyed under a running op\n", stderr);
  std::abort();
}

void hang(Call& /*call*/, Out<int> /*out*/) {
  announce();
  std::this_thread::sleep_for(24h);
}

void quit(Call& /*call*/, Out<int> /*out*/) { std::exit(0); }

}  // namespace

KERNDOCK_PLUGIN(lingering, "1.0.0") {
  op("dawdle", dawdle).args("out");
  op("hang", hang).args("out");
  op("quit", quit).args("out");
}
