// The library in an application that has a CUDA runtime, memory, streams and a kernel of its own.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <semaphore>
#include <thread>

#include "host/api/host_test.hpp"
#include "platform/shared_library.hpp"

KERNDOCK_DECLARE_ENTRY(example);
void launch_own_kernel(float* x, float amount, int64_t n, cudaStream_t stream);

namespace kerndock::test {
namespace {

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

/// Holds up a stream until it is opened.
class Gate {
 public:
  explicit Gate(cudaStream_t stream) : stream_(stream) {
    must(cudaLaunchHostFunc(
        stream, [](void* gate) { static_cast<Gate*>(gate)->opened_.acquire(); }, this));
  }
  ~Gate() {
    opened_.release();
    cudaStreamSynchronize(stream_);
  }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

 private:
  cudaStream_t stream_;
  std::binary_semaphore opened_{0};
};

class BesideCuda : public HostTest {
 protected:
  void SetUp() override {
    HostTest::SetUp();
    if (IsSkipped()) return;
    must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    must(cudaMalloc(reinterpret_cast<void**>(&x), sizeof(float)));
    host->add_static(kerndock_entry_example);
    const embed::Tensor tensor = host->on_device(x, {1});
    twice = host->call("example.scale").bind("x", tensor).bind("out", tensor);
    twice->run(stream);  // loading a kernel may wait for the device, which a Gate would not allow
    launch_own_kernel(x, 0, 1, stream);
    const float one = 1;
    must(cudaMemcpyAsync(x, &one, sizeof one, cudaMemcpyHostToDevice, stream));
    must(cudaStreamSynchronize(stream));
  }

  float value() const {
    float seen = 0;
    must(cudaDeviceSynchronize());
    must(cudaMemcpy(&seen, x, sizeof seen, cudaMemcpyDeviceToHost));
    return seen;
  }

  cudaStream_t stream = nullptr;
  float* x = nullptr;
  std::optional<embed::Call> twice;
};
INSTANTIATE_TEST_SUITE_P(On, BesideCuda, testing::Values("cuda:0"),
                         [](const auto&) { return "cuda"; });

TEST_P(BesideCuda, CallsOnlyEnqueueAndKeepTheirPlaceInTheCallersStream) {
  {
    const Gate gate(stream);
    launch_own_kernel(x, 3, 1, stream);
    twice->launch(stream);
    launch_own_kernel(x, 5, 1, stream);
  }
  EXPECT_EQ(value(), (1 + 3) * 2 + 5);
}

/// Behind the gate they queue up, so that each can start while the one before it still runs.
TEST_P(BesideCuda, KernelsThatStartEarlyStillSeeTheResultsBeforeThem) {
  const embed::Tensor tensor = host->on_device(x, {1});
  auto step = host->call("vector.add_constant").bind("x", tensor).bind("out", tensor);
  step.set("value", 1).run(stream);
  {
    const Gate gate(stream);
    for (int pass = 0; pass < 50; ++pass) {
      step.launch(stream).launch(stream).launch(stream);
      launch_own_kernel(x, 10, 1, stream);
    }
  }
  EXPECT_EQ(value(), 2 + 50 * 13);
}

/// Each of these ops gives 2 * x + 5, and counts on CUDA's order around the default stream.
TEST_P(BesideCuda, OpsThatUseOtherStreamsKeepTheirPlaceInTheCallersStream) {
  const std::filesystem::path fixtures = built("tests/sdk");
  std::vector<std::string> ops{"stream_order.there_and_back", "stream_order.aside"};
  install(fixtures / "stream_order.so", "stream_order");
  if (exists(fixtures / "vendor_order.so")) {
    install(fixtures / "vendor_order.so", "vendor_order");
    ops.emplace_back("vendor_order.there_and_back");
  }
  const embed::Tensor tensor = host->on_device(x, {1});
  for (const std::string& plain : ops) {
    for (const std::string& op : {plain, plain + "_elementwise"}) {
      auto call = host->call(op).bind("x", tensor).bind("out", tensor).set("cycles", 5'000'000);
      call.run(stream);  // which loads the kernels
      must(cudaMemset(x, 0, sizeof(float)));
      must(cudaDeviceSynchronize());
      for (int pass = 0; pass < 2; ++pass) {
        launch_own_kernel(x, 1, 1, stream);
        call.launch(stream);
      }
      float seen = 0;
      must(cudaMemcpyAsync(&seen, x, sizeof seen, cudaMemcpyDeviceToHost, stream));
      must(cudaStreamSynchronize(stream));
      EXPECT_EQ(seen, 21) << op;

      Floats on_host{1, 2};
      call.bind("x", on_host).bind("out", on_host).run(stream);
      EXPECT_EQ(on_host, (Floats{7, 9})) << op;
    }
  }
}

TEST_P(BesideCuda, OneStreamFollowsAnother) {
  {
    const Gate gate(stream);
    launch_own_kernel(x, 3, 1, stream);
    embed::check(kerndock_stream_follow(host->get(), nullptr, stream));
    twice->launch();
    EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  }
  EXPECT_EQ(value(), (1 + 3) * 2);
}

TEST_P(BesideCuda, HostArraysWaitForTheStream) {
  Floats out(1);
  auto copy = host->call("example.scale").bind("x", host->on_device(x, {1})).bind("out", out);
  copy.set("factor", 1).run();
  std::optional<Gate> gate(stream);
  launch_own_kernel(x, 3, 1, stream);
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    gate.reset();
  });
  copy.launch(stream);
  EXPECT_EQ(out[0], 4);
}

TEST_P(BesideCuda, CallsGoIntoTheCallersGraphWithTheirScratchMemory) {
  host->load(features_plugin());
  const auto row = buffer_of(Ints{1, 2, 3});
  auto reverse = host->call("sdk_features.reverse").bind("x", row).bind("out", row).prepare();
  Floats on_host(1);
  auto from_host = host->call("example.scale").bind("x", on_host).bind("out", on_host).prepare();

  cudaGraph_t graph = nullptr;
  must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  twice->set_flags(KERNDOCK_TIMED).launch(stream);
  reverse.launch(stream);
  EXPECT_THAT([&] { from_host.launch(stream); }, refuses(KERNDOCK_INPUT_ERROR, "captured"));
  must(cudaStreamEndCapture(stream, &graph));
  EXPECT_EQ(value(), 1);

  cudaGraphExec_t executable = nullptr;
  must(cudaGraphInstantiate(&executable, graph, 0));
  for (int pass = 0; pass < 3; ++pass) must(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(value(), 8);
  EXPECT_EQ(row.download(), Ints({3, 2, 1}));
}

TEST_P(BesideCuda, PinnedPartlyPinnedAndManagedMemoryServe) {
  constexpr int64_t count = 1 << 21;
  int32_t* pinned = nullptr;
  int32_t* managed = nullptr;
  must(cudaMallocHost(reinterpret_cast<void**>(&pinned), 4 * count));
  must(cudaMallocManaged(reinterpret_cast<void**>(&managed), 4 * count));
  Ints partly = counting(count, 0);
  must(cudaHostRegister(partly.data(), count, cudaHostRegisterDefault));
  std::fill_n(pinned, count, 1);
  std::fill_n(managed, count, 10);
  const embed::Tensor sum(pinned, {count});
  auto add = host->call("vector.add").bind("a", sum).bind("out", sum);
  add.bind("b", partly).run();
  add.bind("b", embed::Tensor(managed, {count})).run();
  add.bind("b", host->on_device(managed, {count})).set_flags(KERNDOCK_TIMED).run();
  EXPECT_TRUE(Ints(pinned, pinned + count) == counting(count, 21));
  must(cudaHostUnregister(partly.data()));
}

TEST_P(BesideCuda, DestroyingABufferOnAStreamDoesNotWaitForIt) {
  const int64_t one = 1;
  kerndock_buffer_handle early = nullptr;
  embed::check(kerndock_buffer_create(host->get(), embed::dtype_of<float>, 1, &one, &early));
  const float five = 5;
  embed::check(kerndock_buffer_upload(early, 0, &five, sizeof five, nullptr));
  {
    const Gate gate(stream);
    twice->bind("x", *kerndock_buffer_tensor(early)).launch(stream);
    kerndock_buffer_destroy_async(early, stream);
  }
  EXPECT_EQ(value(), 10);
}

TEST_P(BesideCuda, AnotherThreadMayWaitForTheDeviceWhileAJobRepeatsSmallSteps) {
  const char* text = R"({"buffers": {"x": {"dtype": "int32", "shape": [4]}},
    "steps": [{"repeat": 2000, "steps": [
      {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}}]}],
    "checks": [{"buffer": "x", "equals": 2000}]})";
  {
    const std::jthread waiter([](const std::stop_token& stop) {
      while (!stop.stop_requested()) ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    });
    for (int run = 0; run < 3; ++run) EXPECT_TRUE(host->run_text(text).passed);
  }
  EXPECT_TRUE(host->run({sizeof(kerndock_job), KERNDOCK_USE_GRAPHS, nullptr, text}).passed);
}

TEST_P(BesideCuda, TheCallersLastErrorStaysItsOwn) {
  EXPECT_EQ(cudaSetDevice(77), cudaErrorInvalidDevice);
  twice->run(stream);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_P(BesideCuda, EachThreadKeepsItsContextOrItsLackOfOne) {
  const platform::SharedLibrary driver("libcuda.so.1");
  const auto get = reinterpret_cast<CUresult (*)(CUcontext*)>(driver.find("cuCtxGetCurrent"));
  const auto create =
      reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(driver.find("cuCtxCreate_v2"));
  for (const bool has_one : {false, true}) {
    std::thread([&] {
      CUcontext own = nullptr;
      if (has_one) create(&own, 0, 0);
      ASSERT_EQ(own != nullptr, has_one);
      {
        const embed::Host other(GetParam());
        Floats values(1 << 20, 1);
        other.call("vector.add").bind("a", values).bind("b", values).bind("out", values).run();
        EXPECT_EQ(values.back(), 2);
        other.buffer<float>({1}).download();
        other.run_text(R"({"buffers": {"x": {"dtype": "int32", "shape": [1]}}})");
        twice->run(stream);
      }
      CUcontext now = nullptr;
      get(&now);
      EXPECT_EQ(now, own);
    }).join();
  }
  EXPECT_EQ(value(), 4);
}

TEST_P(BesideCuda, HandlesMayOutliveAResetOfTheDeviceAndANewHostWorks) {
  const char* text = R"({"buffers": {"x": {"dtype": "int32", "shape": [4], "fill": "i"}},
    "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "x"}}],
    "checks": [{"buffer": "x", "equals": "2 * i"}]})";
  twice.reset();
  for (const bool starts_again : {false, true}) {
    Floats values(1 << 20, 1);
    const auto sum = host->buffer<float>({1 << 20});
    auto add = host->call("vector.add").bind("a", values).bind("b", values).bind("out", sum);
    add.set_flags(KERNDOCK_TIMED).run();
    EXPECT_EQ(sum.download().back(), 2);
    EXPECT_TRUE(host->run_text(text).passed);
    void* own_stream = nullptr;
    embed::check(kerndock_stream_create(host->get(), &own_stream));

    must(cudaDeviceReset());
    if (starts_again) must(cudaFree(nullptr));
    EXPECT_THAT([&] { host->run_text(text); }, refuses(KERNDOCK_DEVICE_ERROR, "reset the device"));
    kerndock_stream_destroy(host->get(), own_stream);
    host.reset();
    host.emplace(GetParam());
  }
  EXPECT_TRUE(host->run_text(text).passed);
}

TEST(StaticPlugin, LeavesTheApplicationsCudaCallsToItsOwnRuntime) {
  const embed::Host host("emu");
  host.add_static(kerndock_entry_example);
  Floats x{3};
  host.call("example.scale").bind("x", x).bind("out", x).run();
  EXPECT_EQ(x[0], 6);
  int version = 0;  // the bridge would refuse this outside a call
  EXPECT_NE(cudaRuntimeGetVersion(&version), cudaErrorNotSupported);
  int count = 0;
  EXPECT_EQ(cudaGetDeviceCount(&count) == cudaSuccess, library_sees_gpu());
}

}  // namespace
}  // namespace kerndock::test
