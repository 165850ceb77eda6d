#include "program_test.hpp"

namespace kerndock::test {
namespace {

class CudaApi : public ProgramDeviceTest {
 protected:
  void expect_scenarios(const std::string& program, const std::vector<std::string>& names,
                        const std::vector<std::string>& options = {"--sanitize"}) const {
    for (const std::string& name : names) {
      EXPECT_THAT(run_foreign(program, name, options), passes(name + " has ended"));
    }
  }
};
KERNDOCK_ON_EVERY_DEVICE(CudaApi);

TEST_P(CudaApi, HasDevicesAndEveryKindOfMemory) {
  expect_scenarios("features", {"attributes", "kinds_of_memory", "copies_in_three_dimensions"});
  expect_scenarios("features", {"symbols"}, {});  // One of its copies is too long on purpose.
}

TEST_P(CudaApi, MemoryThatIsNeverTouchedCostsNothing) {
  expect_scenarios("features", {"untouched_memory"}, {});
}

TEST_P(CudaApi, OrdersStreamsEventsHostFunctionsAndThreads) {
  expect_scenarios("features",
                   {"events_and_callbacks", "kernel_waits_for_host", "several_threads"});
}

TEST_P(CudaApi, CapturesBuildsAndUpdatesGraphs) {
  expect_scenarios("features", {"captured_graph", "built_graph", "graph_with_memory_nodes",
                                "graph_with_a_loop", "waiting_ruins_a_capture"});
}

TEST_P(CudaApi, ReadsTexturesAndWritesSurfaces) {
  expect_scenarios("features",
                   {"texture_address_modes", "texture_filtering", "layered_and_cube_textures",
                    "texture_of_linear_memory", "surfaces"});
}

TEST_P(CudaApi, RefusesWhatAGpuRefuses) {
  expect_scenarios("features", {"cooperative_launch", "grid_sync_needs_a_cooperative_launch",
                                "large_shared_memory_needs_opting_in"});
  expect_scenarios("mistakes", {"a_fault_is_sticky"});
}

TEST_P(CudaApi, LetsKernelsLaunchKernels) {
  expect_scenarios("nested", {"kernels_launch_kernels", "a_tail_launch_comes_last"});
}

TEST_P(CudaApi, ServesClientsOfTheDriverAndOfNvrtc) {
  expect_scenarios("driver_client",
                   {"compiles_and_launches", "needs_a_start_and_a_context", "looks_up_entry_points",
                    "maps_memory_twice", "writes_values_in_a_batch"});
}

}  // namespace
}  // namespace kerndock::test
