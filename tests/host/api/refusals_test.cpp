#include <thread>

#include "host/api/host_test.hpp"

namespace kerndock::test {
namespace {

constexpr kerndock_result wrong = KERNDOCK_INPUT_ERROR;

class Refusals : public HostTest {
 protected:
  embed::Call add() { return host->call("vector.add").bind("a", a).bind("b", a).bind("out", out); }

  /// Returns a callable that binds "a" as a 2 x 3 tensor after `change` has altered it.
  auto binding(const std::function<void(kerndock_tensor&)>& change) {
    return [this, change] {
      const embed::Tensor matrix(a.data(), {2, 3});
      kerndock_tensor tensor = matrix.get();
      change(tensor);
      add().bind("a", tensor);
    };
  }

  Floats a = counting<float>(6);
  Floats out = Floats(6, -1);
};
KERNDOCK_ON_EVERY_DEVICE(Refusals);

TEST_P(Refusals, SuggestTheNearestPluginOpAndArgument) {
  EXPECT_THAT([&] { host->call("vectro.add"); },
              refuses(KERNDOCK_PLUGIN_ERROR, "\"vector\"", "with the host's options"));
  EXPECT_THAT([&] { host->call("vector.saxyp"); }, refuses(wrong, "\"saxpy\""));
  EXPECT_THAT([&] { host->call("vector"); }, refuses(wrong, "PLUGIN.OP"));
  EXPECT_THAT([&] { add().bind("outt", a); }, refuses(wrong, "vector.add", "\"out\""));
  EXPECT_THAT([&] { add().set("a", 1); }, refuses(wrong, "\"a\"", "is a tensor"));
  EXPECT_THAT([&] { host->call("vector.iterate").bind("r", a); }, refuses(wrong, "a parameter"));
  EXPECT_THAT([&] { add().output("a"); }, refuses(wrong, "no output"));
}

TEST_P(Refusals, NameWhatIsMissing) {
  auto iterate = host->call("vector.iterate");
  EXPECT_THAT([&] { iterate.run(); }, refuses(wrong, "\"x\" is missing", "x, r, times, out"));
  EXPECT_THAT([&] { iterate.bind("x", a).run(); }, refuses(wrong, "\"r\" is missing"));
  EXPECT_THAT([&] { iterate.set("r", 1).run(); }, refuses(wrong, "\"out\" is missing"));
  EXPECT_THAT([&] { iterate.extent("out"); }, refuses(wrong, "has not been launched"));
}

TEST_P(Refusals, LeaveTheOutputAloneAndTheCallUsable) {
  auto call = add();
  const Ints integers(6);
  const Floats shorter(5);
  EXPECT_THAT([&] { call.bind("b", integers).run(); }, refuses(wrong, "\"b\" is int32", "float32"));
  EXPECT_THAT([&] { call.bind("b", shorter).run(); }, refuses(wrong, "[5]", "[6]"));
  EXPECT_EQ(out, Floats(6, -1));
  call.bind("b", a).run();
  EXPECT_EQ(out, Floats({0, 2, 4, 6, 8, 10}));
}

TEST_P(Refusals, HoldParametersAndLaunchesToTheirRanges) {
  auto iterate = host->call("vector.iterate").bind("x", a).bind("out", out).set("r", 1);
  EXPECT_THAT([&] { iterate.set("times", -1).run(); }, refuses(wrong, "\"times\"", "out of range"));
  EXPECT_THAT([&] { iterate.set("times", 1.5).run(); }, refuses(wrong, "\"times\"", "1.5"));
  EXPECT_THAT([&] { iterate.set_block(2048); }, refuses(wrong, "2048", "1024"));
  EXPECT_THAT([&] { iterate.set_flags(64); }, refuses(wrong, "0x40"));
  EXPECT_THAT([&] { iterate.set_tunable("TILE", 4); }, refuses(wrong, "TILE"));
}

TEST_P(Refusals, CoverStridesThatNoMemoryHolds) {
  const int64_t absurd[]{INT64_MAX, 2};
  const int64_t dense[]{3, 1};
  EXPECT_THAT(binding([&](auto& tensor) { tensor.strides = absurd; }),
              refuses(wrong, "\"a\"", "beyond any memory"));
  EXPECT_NO_THROW(binding([&](auto& tensor) { tensor.strides = dense; })());
}

TEST_P(Refusals, CoverAMalformedTensor) {
  const int64_t negative[]{2, -3};
  EXPECT_THAT(binding([](auto& tensor) { tensor.struct_size = 0; }), refuses(wrong, "struct_size"));
  EXPECT_THAT(binding([](auto& tensor) { tensor.data = nullptr; }), refuses(wrong, "null"));
  EXPECT_THAT(binding([](auto& tensor) { tensor.shape = nullptr; }), refuses(wrong, "\"shape\""));
  EXPECT_THAT(binding([&](auto& tensor) { tensor.shape = negative; }), refuses(wrong, "-3"));
  EXPECT_THAT(binding([](auto& tensor) { tensor.rank = 33; }), refuses(wrong, "33"));
  EXPECT_THAT(binding([](auto& tensor) { tensor.dtype.lanes = 4; }), refuses(wrong, "4 lanes"));
  EXPECT_THAT(binding([](auto& tensor) { tensor.data = static_cast<char*>(tensor.data) + 1; }),
              refuses(wrong, "multiple of 4"));
}

TEST_P(Refusals, CoverMemoryThatIsNotWhereItIsSaidToBe) {
  const auto on_absent_gpu = [](kerndock_tensor& tensor) {
    tensor.device_kind = KERNDOCK_DEVICE_CUDA;
    tensor.device_index = 77;
  };
  EXPECT_THAT(binding(on_absent_gpu), refuses(wrong, "cuda:77", "the host is on"));
  auto call = add();
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { call.bind("a", host->on_device(a.data(), {6})); },
                refuses(wrong, "KERNDOCK_DEVICE_CPU"));
  }
  const auto vouched_for = [&](kerndock_tensor& tensor) {
    tensor.device_kind = on_emu() ? KERNDOCK_DEVICE_EMU : KERNDOCK_DEVICE_CUDA;
    tensor.flags = KERNDOCK_KNOWN_DEVICE;
  };
  EXPECT_NO_THROW(binding(vouched_for)());
  if (on_emu()) return;
  const auto buffer = buffer_of(a);
  EXPECT_THAT([&] { call.bind("a", embed::Tensor(buffer.address(), {6})); },
              refuses(wrong, "given as host memory"));
}

TEST_P(Refusals, CoverOutputsThatAreReadOnlyOrOverlap) {
  EXPECT_THAT([&] { add().bind("out", std::as_const(out)); }, refuses(wrong, "read-only"));
  const embed::Tensor head(a.data(), {5});
  const embed::Tensor tail(a.data() + 1, {5});
  EXPECT_THAT([&] { add().bind("a", head).bind("b", head).bind("out", tail).run(); },
              refuses(wrong, "overlap"));
  add().bind("a", head).bind("b", tail).bind("out", embed::Tensor(out.data(), {5})).run();
  EXPECT_EQ(out, Floats({1, 3, 5, 7, 9, -1}));

  host->load(features_plugin());
  Ints x(2);
  Ints other(2);
  auto above = host->call("sdk_features.above").set("limit", 0).bind("x", x);
  above.bind("out", other).run();
  EXPECT_THAT([&] { above.bind("out", x).run(); }, refuses(wrong, "cannot work in place"));
}

TEST_P(Refusals, CoverABufferThatIsTooLarge) {
  EXPECT_THAT([&] { host->buffer<float>({int64_t{1} << 50}); },
              refuses(KERNDOCK_DEVICE_ERROR, "out of memory"));
  EXPECT_THAT([&] { host->buffer<float>({int64_t{1} << 40, int64_t{1} << 40}); },
              refuses(wrong, "[1099511627776, 1099511627776]"));
}

TEST(Library, TakesNullForAMistakeAndNotForACrash) {
  kerndock_call_handle call = nullptr;
  char* text = nullptr;
  EXPECT_EQ(kerndock_host_open(nullptr, nullptr), wrong);
  EXPECT_EQ(kerndock_call_create(nullptr, "vector.add", &call), wrong);
  EXPECT_STREQ(kerndock_last_error(), "\"host\" is null");
  EXPECT_EQ(kerndock_call_launch(nullptr, nullptr), wrong);
  EXPECT_EQ(kerndock_buffer_upload(nullptr, 0, "", 1, nullptr), wrong);
  const embed::Host host("emu");
  EXPECT_EQ(kerndock_call_create(host.get(), nullptr, &call), wrong);
  EXPECT_EQ(kerndock_plugin_describe(host.get(), nullptr, &text), wrong);
  EXPECT_EQ(kerndock_plugin_add_static(host.get(), nullptr), wrong);
  EXPECT_EQ(kerndock_job_run(host.get(), nullptr, &text), wrong);
  EXPECT_EQ(call, nullptr);
  EXPECT_EQ(text, nullptr);
  kerndock_call_destroy(nullptr);
  kerndock_buffer_destroy(nullptr);
  kerndock_host_close(nullptr);
}

TEST(Library, KeepsAnErrorsTextForEachThread) {
  EXPECT_THAT([] { embed::Host("gpu"); }, refuses(wrong, "unknown device \"gpu\""));
  std::thread([] {
    EXPECT_STREQ(kerndock_last_error(), "");
    EXPECT_THAT([] { embed::Host("cuda:77"); }, refuses(KERNDOCK_DEVICE_ERROR, "cuda:77"));
  }).join();
  EXPECT_THAT(kerndock_last_error(), mentions("\"gpu\""));
}

TEST(Library, CutsALongErrorBetweenCharacters) {
  std::string device = "x";
  for (int count = 0; count < 5000; ++count) device += "€";
  for (const char* start : {"", "x", "xx"}) {
    EXPECT_THAT([&] { embed::Host(start + device); }, refuses(wrong, "unknown device"));
    EXPECT_THAT(kerndock_last_error(), testing::EndsWith("€"));
  }
}

}  // namespace
}  // namespace kerndock::test
