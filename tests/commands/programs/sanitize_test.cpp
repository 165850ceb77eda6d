// The sanitizer on whole programs. Each bug here is a row of the table in docs/sanitizer.md.

#include <csignal>

#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "program_test.hpp"

namespace kerndock::test {
namespace {

using testing::HasSubstr;

struct Bug {
  std::string scenario;
  std::string kind;
  std::string words;
  /// The comment that marks the finding's line. It is empty for a finding without one.
  std::string mark = scenario;
  int status = 1;
};

const Bug bugs[] = {
    {"missing_barrier", "race", "no __syncthreads lies between"},
    {"race_between_blocks", "race", "they are in different blocks, and nothing orders them"},
    {"shuffle_as_barrier", "race", "no __syncwarp lies between"},
    {"atomic_of_block_scope", "race", "an atomic's scope covers its own block alone"},
    {"missing_release", "race", "nothing orders them"},
    {"fence_of_block_scope", "race", "nothing orders them"},
    {"missing_acquire", "race", "no fence or acquire"},
    {"unreleased_volatile_data", "race", "volatile orders nothing"},
    {"lost_volatile_update", "race", "volatile orders nothing"},
    {"lock_without_acquire", "race", "both hold a lock"},
    {"one_of_many_readers", "race", "thread 0 of block 5 reads"},
    {"stale_sector_of_last_block", "race", "no fence or acquire"},
    {"copy_in_flight", "race", "that copy has not been waited for"},
    {"read_before_mbarrier_completes", "race", "reads shared \"tile\""},
    {"divergent_barrier", "divergent_barrier", "goes round it"},
    {"caller_outside_mask", "warp_mask", "mask 0x0000ffff, which lacks its own lane 16"},
    {"value_from_exited_lane", "warp_mask", "has exited"},
    {"out_of_bounds", "out_of_bounds", "past its 16384 bytes (16384 bytes, allocated in "},
    {"misaligned", "misaligned", "byte 2 of"},
    {"unwritten_shared_memory", "uninitialized", "a copy to the host reads"},
    {"unwritten_local_array", "uninitialized", "local memory"},
    {"branch_on_unwritten_memory", "uninitialized", "branches on that value"},
    {"address_from_unwritten_memory", "uninitialized", "makes an address of that value"},
    {"counter_never_zeroed", "uninitialized", "atomically updates"},
    {"unwritten_copied_to_host", "uninitialized", "byte 252 of", ""},
    {"use_after_free", "freed", "which has been freed", "fill_with_ones"},
    {"double_free", "invalid_call", "which has been freed", ""},
    {"copy_past_allocation", "invalid_call", "260 bytes at", ""},
    {"host_pointer_in_kernel", "wrong_space", "host memory", "fill_with_ones"},
    {"device_pointer_on_host", "wrong_space", "byte 12 of \"cudaMalloc #1\"", "", 128 + SIGSEGV},
    {"race_between_streams", "race", "in stream 1 writes", "increment"},
    {"memset_before_nonblocking_stream", "race", "a memset in the default stream", "increment"},
    {"race_between_graph_nodes", "race", "in a graph", "increment"},
    {"freed_while_another_stream_uses_it", "race", "the freeing in stream 1", "increment"},
    {"host_reads_before_copy_ends", "race", "host code touches byte 8000", ""},
    {"host_reuses_source_of_copy", "race", "host code writes byte 20", ""},
    {"host_reads_managed_memory_early", "race", "the host has not waited", "increment"},
};

constexpr const char* sound_idioms[] = {"last_block_adds_up",
                                        "volatile_flag_and_data",
                                        "flag_that_ends_a_search",
                                        "lock_with_release_and_acquire",
                                        "semaphore",
                                        "barrier_and_pipeline",
                                        "groups_of_every_size",
                                        "grid_barrier",
                                        "discarded_values",
                                        "padding_and_copies_of_nothing",
                                        "chunks_in_several_streams"};

class ProgramSanitizer : public ProgramTest {
 protected:
  ProgramSanitizer() { add_asan_option("handle_segv=0"); }

  Outcome exec(const std::string& scenario,
               std::vector<std::string> options = {"--sanitize"}) const {
    options.insert(options.begin(), {"exec", "--report", "report.json"});
    options.insert(options.end(), {"--", foreign("bugs"), scenario});
    return kerndock(options);
  }

  nlohmann::json findings() const { return nlohmann::json::parse(take("report.json"))["findings"]; }
};

/// Returns the source line of a finding, or an empty mark if it has none.
std::string line_of(const nlohmann::json& finding) {
  if (finding["line"] == 0) return "// ";
  return split(platform::read_file(finding["file"].get<std::string>()), '\n')
      .at(finding["line"].get<size_t>() - 1);
}

TEST_F(ProgramSanitizer, FindsEachKindOfBugAtItsLine) {
  for (const Bug& bug : bugs) {
    SCOPED_TRACE(bug.scenario);
    EXPECT_THAT(exec(bug.scenario), exits_with(bug.status, {bug.kind + ": ", bug.words}));
    const nlohmann::json found = findings();
    EXPECT_EQ(found.size(), 1) << found;
    if (found.empty()) continue;
    EXPECT_EQ(found[0]["kind"], bug.kind);
    EXPECT_THAT(line_of(found[0]), testing::EndsWith("// " + bug.mark));
  }
}

TEST_F(ProgramSanitizer, FindsNothingOnceABugIsMended) {
  environment["FIXED"] = "1";
  for (const Bug& bug : bugs) EXPECT_THAT(exec(bug.scenario), passes(bug.scenario + " has ended"));
}

TEST_F(ProgramSanitizer, HasARowInTheManualForEachBug) {
  const std::string manual = platform::read_file(source_folder() / "docs/sanitizer.md");
  for (const Bug& bug : bugs) {
    EXPECT_THAT(manual, HasSubstr(fmt::format("| `{}` | `{}` |", bug.scenario, bug.kind)));
  }
}

TEST_F(ProgramSanitizer, NamesBothAccessesAndTheCallersOfAnInlinedFunction) {
  EXPECT_THAT(exec("missing_release"),
              exits_with(1, {"thread 0 of block 1 reads byte 256", "thread 0 of block 0 writes at ",
                             "(in kernel missing_release_kernel)"}));
  EXPECT_THAT(exec("race_in_a_helper"),
              exits_with(1, {"(called from ", "bugs_of_order.cu:", ", from "}));
  EXPECT_THAT(line_of(findings()[0]), testing::EndsWith("// race_in_a_helper"));
}

TEST_F(ProgramSanitizer, IsNotNeededToCatchAPointerOnTheWrongSide) {
  EXPECT_THAT(
      exec("device_pointer_on_host", {}),
      exits_with(128 + SIGSEGV, {"wrong_space: host code touches", "256 bytes, allocated"}));
  EXPECT_THAT(exec("host_pointer_in_kernel", {}), exits_with(1, {"wrong_space: "}));
  EXPECT_THAT(exec("use_after_free", {}), exits_with(1, {"freed: "}));
}

TEST_F(ProgramSanitizer, LeavesOutWhatASuppressionCoversAndNothingElse) {
  scratch.write("known.txt",
                "# Not ours.\nrace: in kernel missing_*_kernel\nfreed:bugs_of_order\n");
  const std::vector<std::string> options{"--sanitize", "--suppressions", "known.txt"};
  EXPECT_THAT(exec("missing_barrier", options), passes());
  EXPECT_THAT(exec("race_between_blocks", options), exits_with(1));
  environment["KERNDOCK_SUPPRESSIONS"] = "known.txt";
  EXPECT_THAT(exec("missing_acquire"), passes());
  scratch.write("known.txt", "\nraces:x\n");
  EXPECT_THAT(exec("missing_acquire"), is_refused(2, "known.txt", "line 2", "\"races\""));
}

using SoundPrograms = ProgramDeviceTest;
KERNDOCK_ON_EVERY_DEVICE(SoundPrograms);

TEST_P(SoundPrograms, GiveTheirResultsAndNoFinding) {
  for (const std::string scenario : sound_idioms) {
    EXPECT_THAT(run_foreign("bugs", scenario, {"--sanitize"}), passes(scenario + " has ended"));
  }
}

}  // namespace
}  // namespace kerndock::test
