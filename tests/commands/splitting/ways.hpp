#pragma once

#include "support/command.hpp"

namespace kerndock::test {

/// A way to split a job. `devices` is the number that each rank has.
struct Way {
  std::string name;
  int devices = 1;
  bool streamed = false;
  int ranks = 1;
};

inline std::ostream& operator<<(std::ostream& stream, const Way& way) { return stream << way.name; }

inline std::vector<Way> every_way_of_splitting() {
  return {{.name = "three_devices", .devices = 3},
          {.name = "streamed", .streamed = true},
          {.name = "two_devices_streamed", .devices = 2, .streamed = true},
          {.name = "three_ranks", .ranks = 3},
          {.name = "two_ranks_streamed", .streamed = true, .ranks = 2}};
}

/// A test that runs on a device, with its jobs split in one of the ways.
class WayTest : public CommandTest,
                public testing::WithParamInterface<std::tuple<std::string, Way>> {
 public:
  static std::string name_of(const testing::TestParamInfo<ParamType>& each) {
    return std::get<0>(each.param) + "_" + std::get<1>(each.param).name;
  }

 protected:
  WayTest() {
    // Open MPI leaks, in modules that it unloads before a suppression could name them.
    if (way().ranks > 1) environment["LSAN_OPTIONS"] = "detect_leaks=0";
  }

  void SetUp() override {
    if (device() == "cuda" && !has_gpu()) GTEST_SKIP() << "no GPU";
    if (way().ranks > 1 && !has_mpi()) GTEST_SKIP() << "built without MPI";
    // MPI's launcher listens on every address that it can find.
    if (way().ranks > 1 && run_program({"unshare", "-rn", "true"}).status != 0) {
      GTEST_SKIP() << "no private network can be made";
    }
  }

  std::string device() const override { return std::get<0>(GetParam()); }
  static const Way& way() { return std::get<1>(GetParam()); }

  /// `limit` is the memory of a way that streams. Each rank runs `prologue`, a shell's command that
  /// ends by running its arguments.
  Outcome run_split(std::string_view job, const std::string& limit,
                    const std::vector<std::string>& more = {},
                    const std::string& prologue = R"(exec "$@")") const {
    scratch.write("job.json", job);
    std::string list = device();
    for (int count = 1; count < way().devices; ++count) list += "," + device();
    std::vector<std::string> words{command_path(), "run", "job.json", "--json", "--device", list};
    words.insert(words.end(), more.begin(), more.end());
    if (way().streamed) words.insert(words.end(), {"--memory-limit", limit});
    if (way().ranks == 1) return run_program(words);
    words.insert(words.begin(), {"unshare", "-rn", "sh", "-c", std::string(raise_loopback), "sh",
                                 "mpirun", "--allow-run-as-root", "--oversubscribe", "-n",
                                 std::to_string(way().ranks), "sh", "-c", prologue, "sh"});
    words.emplace_back("--mpi");
    return run_program(words);
  }

 private:
  // SIOCSIFFLAGS with IFF_UP, for a machine that has no `ip`.
  static constexpr std::string_view raise_loopback =
      R"(python3 -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))' && exec "$@")";
};

}  // namespace kerndock::test
