// usage: busy_leaver WAY DEVICE LINGERING_PLUGIN
// Exits while the library is in use, and prints how that use ended.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <iostream>
#include <kerndock/host.hpp>
#include <thread>
#include <tuple>

namespace {

using namespace kerndock::embed;
using namespace std::chrono_literals;

/// These have no destructor, so that they can be used at exit.
const Host* host = nullptr;
Call* call = nullptr;
std::thread* worker = nullptr;
bool is_child = false;

void run_op(const std::string& op) {
  std::vector<int32_t> out(1);
  call = new Call(host->call("lingering." + op));
  call->bind("out", out).run();
}

/// The job loads its plugin itself, and would take days.
void run_endless_job() {
  host->run_text(R"({"buffers": {"x": {"dtype": "int32", "shape": [1]}},
    "steps": [{"repeat": 1000000, "steps": [{"op": "lingering.dawdle", "args": {"out": "x"}}]}],
    "outputs": {"x": "x.npy"}})");
}

/// Starts `work` on another thread, and returns once it is inside an op.
void start(const std::function<void()>& work) {
  worker = new std::thread([work] {
    try {
      work();
      std::cout << "finished\n";
    } catch (const Error& error) {
      std::cout << error.what() << '\n';
    }
  });
  while (!std::filesystem::exists("running")) std::this_thread::sleep_for(1ms);
}

/// Kills this process unless its exit handlers end sooner than the library gives up on a call.
void forbid_waiting() { alarm(4); }

/// Runs after every other exit handler, and after the destructors of the plugins' statics.
void end_last() {
  alarm(0);
  // A forked child has no worker, and a leak checker would report what was on the worker's stack.
  if (is_child) _exit(0);
  if (worker != nullptr) worker->join();
}

void fork_and_exit() {
  if (fork() == 0) {
    is_child = true;
    forbid_waiting();
    std::exit(0);
  }
  int status = 0;
  if (wait(&status) < 0 || status != 0) throw std::runtime_error("the child did not exit cleanly");
}

/// Each dtype needs kernels of its own, which are loaded at their first launch.
template <class T>
void print_sum() {
  std::vector<T> x{1, 2, 3};
  host->call("vector.add").bind("a", x).bind("b", x).bind("out", x).run();
  std::cout << x[2] << '\n';
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::string way = argv[1];
  std::ignore = std::atexit(end_last);
  host = new Host(argv[2], {std::filesystem::path(argv[3]).parent_path()});
  if (way == "call") {
    start([] { run_op("dawdle"); });
  } else if (way == "job") {
    start(run_endless_job);
  } else if (way == "hang") {
    start([] { run_op("hang"); });
    worker->detach();
    delete std::exchange(worker, nullptr);
  } else if (way == "fork") {
    start([] { run_op("dawdle"); });
    fork_and_exit();
  } else if (way == "quit") {
    host->load("lingering");
    std::ignore = std::atexit([] { std::cout << "exiting\n"; });
    forbid_waiting();
    run_op("quit");
  } else if (way == "handler") {
    host->load("vector");
    std::ignore = std::atexit(print_sum<int32_t>);
    print_sum<float>();
  } else {
    throw std::runtime_error("unknown way: " + way);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
