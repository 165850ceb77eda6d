// Lists, texts, optional and strided tensors, kernels from text, and a host that sanitizes.

#include "host/api/host_test.hpp"
#include "host/ignored_children.hpp"

namespace kerndock::test {
namespace {

using embed::Tensor;
using testing::ElementsAre;

class EmbeddedForms : public HostTest {
 protected:
  embed::Call call(const std::string& op) const {
    host->load(built("tests/commands/arguments/forms.so"));
    return host->call("forms." + op);
  }
};
KERNDOCK_ON_EVERY_DEVICE(EmbeddedForms);

const std::string reverse_source = R"(
    __global__ void reverse(int* data, bool waits) {
      __shared__ int tile[64];
      tile[threadIdx.x] = data[threadIdx.x];
      if (waits) __syncthreads();
      data[threadIdx.x] = tile[63 - threadIdx.x];
    })";

TEST_P(EmbeddedForms, ListsMayChangeTheirLengthBetweenLaunches) {
  const Floats a{1, 2};
  const auto b = buffer_of(Floats{3});
  Floats out(3);
  auto concat = call("concat");
  concat.set_length("parts", 2).bind("parts[0]", a).bind("parts[1]", b).bind("out", out).run();
  EXPECT_THAT(out, ElementsAre(1, 2, 3));
  EXPECT_THAT([&] { concat.set_length("parts", 3).run(); },
              refuses(KERNDOCK_INPUT_ERROR, "\"parts[2]\" is missing"));
  EXPECT_EQ(concat.bind_list("parts", {a, a, a}).unbind("out").output("out").second,
            embed::Shape{6});
  EXPECT_THAT([&] { concat.bind("parts", a); },
              refuses(KERNDOCK_INPUT_ERROR, "a list of tensors", "parts[0]"));
  EXPECT_THAT([&] { concat.set_length("parts", 5000); }, refuses(KERNDOCK_INPUT_ERROR, "4096"));

  auto polynomial = call("polynomial").bind("x", out).bind("out", b);
  Floats result(3);
  polynomial.bind("out", result).set_list("coefficients", std::vector{0.5, 0.0, 1.0}).run();
  EXPECT_THAT(result, ElementsAre(1.5, 4.5, 9.5));
  polynomial.reset("coefficients").run();
  EXPECT_EQ(result, out);
}

TEST_P(EmbeddedForms, OptionalArgumentsComeAndGo) {
  const Floats a{1, 5};
  const Floats b{3, 3};
  Floats out(2);
  auto combine = call("combine").bind("a", a).bind("out", out);
  combine.bind("b", b).set("mode", "max").set("limit", 4).run();
  EXPECT_THAT(out, ElementsAre(3, 4));
  combine.unbind("b").reset("limit").run();
  EXPECT_EQ(out, a);
  EXPECT_EQ(combine.output("clipped").first.code, KERNDOCK_BOOL);
  EXPECT_THAT([&] { combine.set("limit", "high").run(); },
              refuses(KERNDOCK_INPUT_ERROR, "forms.combine takes a number", "not a text"));
}

TEST_P(EmbeddedForms, AStridedOpGetsTheCallersMemoryAndStrides) {
  const auto matrix = buffer_of(counting<float>(12));
  std::vector<int64_t> seen(3);
  const Tensor flipped = host->on_device(matrix.address() + 11, {3, 2}).with_strides({-1, -6});
  auto layout = call("layout").bind("out", seen);
  layout.bind("x", flipped).run();
  EXPECT_THAT(seen, ElementsAre(reinterpret_cast<int64_t>(matrix.address() + 11), -1, -6));
  layout.bind("x", host->on_device(matrix.address(), {3, 2})).run();
  EXPECT_THAT(seen, ElementsAre(reinterpret_cast<int64_t>(matrix.address()), 2, 1));
}

TEST_P(EmbeddedForms, StridedOutputsKeepTheirGapsWhereverTheyAreAndWhateverTheOpTakes) {
  for (const bool takes_strides : {true, false}) {
    for (const bool is_on_device : {true, false}) {
      Floats values = counting<float>(12);
      const auto buffer = buffer_of(values);
      const auto view = [&](int first, embed::Shape strides) {
        return (is_on_device ? host->on_device(buffer.address() + first, {2, 3})
                             : Tensor(values.data() + first, {2, 3}))
            .with_strides(std::move(strides));
      };
      auto negate = takes_strides ? call("negate") : host->call("vector.saxpy");
      if (!takes_strides) negate.set("alpha", -2).bind("y", view(0, {2, 4}));
      negate.bind("x", view(0, {2, 4})).bind("out", view(1, {6, 2})).run();
      EXPECT_THAT(is_on_device ? buffer.download() : values,
                  ElementsAre(0, 0, 2, -4, 4, -8, 6, -2, 8, -6, 10, -10));
    }
  }
}

template <class T>
void expect_transposed(const embed::Host& host) {
  const std::vector<T> values{T(1), T(2), T(3), T(4), T(5), T(6)};
  const auto from = host.buffer<T>({6});
  const auto to = host.buffer<T>({3, 2});
  from.upload(values.data(), values.size());
  const Tensor transposed = host.on_device(from.address(), {3, 2}).with_strides({1, 3});
  host.call("core.copy").bind("x", transposed).bind("out", to).run();
  EXPECT_THAT(to.download(), ElementsAre(T(1), T(4), T(2), T(5), T(3), T(6)));
}

TEST_P(EmbeddedForms, TheDeviceGathersElementsOfEverySize) {
  expect_transposed<uint8_t>(*host);
  expect_transposed<int16_t>(*host);
  expect_transposed<double>(*host);
  expect_transposed<std::complex<double>>(*host);
}

TEST_P(EmbeddedForms, AViewThatOverlapsTheOutputIsReadFirstAndABroadcastOutputIsRefused) {
  const auto buffer = buffer_of(counting<float>(1000));
  auto negate = call("negate");
  negate.bind("x", host->on_device(buffer.address() + 999, {1000}).with_strides({-1}));
  negate.bind("out", buffer).run();
  EXPECT_EQ(buffer.download(), counting<float>(1000, -999));
  EXPECT_THAT([&] { negate.bind("out", host->on_device(buffer.address(), {9}).with_strides({0})); },
              refuses(KERNDOCK_INPUT_ERROR, "its elements overlap"));
}

TEST_P(EmbeddedForms, ATensorOnNoDeviceServesToPlanButNotToLaunch) {
  auto sample = call("sample").bind("x", Tensor(static_cast<float*>(nullptr), {1 << 30}, 0));
  EXPECT_EQ(sample.set("step", 4).output("out").second, embed::Shape{1 << 28});
  EXPECT_THAT([&] { sample.run(); }, refuses(KERNDOCK_INPUT_ERROR, "only be planned"));
}

TEST_P(EmbeddedForms, AKernelFromTextTakesCheckedArgumentsAndOutlivesItsModule) {
  auto kernel = host->compile(R"(
      struct Line { float slope; const float* offsets; };
      template <class T> __global__ void k(T* out, const T* const* rows, Line line, const T* none) {
        const int i = threadIdx.x;
        out[i] = line.slope * (rows[0][i] + rows[1][i]) + line.offsets[i] + (none == nullptr) * N;
      })",
                              {"-DN=100"})
                    .kernel("k<float>");
  const Floats row{1, 2};
  const Floats offsets{10, 20};
  Floats out(2);
  kernel.bind("arg0", out).bind_list("arg1", {row, row}).set("arg2.0", 0.5).bind("arg2.1", offsets);
  EXPECT_THAT([&] { kernel.run(); }, refuses(KERNDOCK_INPUT_ERROR, "\"arg3\" is missing"));
  EXPECT_THAT([&] { kernel.unbind("arg3").run(); }, refuses(KERNDOCK_INPUT_ERROR, "its grid"));
  kernel.set_launch({{1, 1, 1}, {2, 1, 1}, 0}).run();
  EXPECT_THAT(out, ElementsAre(111, 122));
  Ints wrong(2);
  EXPECT_THAT([&] { kernel.bind("arg0", wrong).run(); },
              refuses(KERNDOCK_INPUT_ERROR, "k<float>", "arg0", "int32", "float32"));
}

TEST_P(EmbeddedForms, KernelsOfOneSourceShareItsVariablesOrAreRefused) {
  const std::string source = R"(__device__ int kept;
      template <int N> __global__ void keep() { kept = N; }
      __global__ void fetch(int* out) { *out = kept; })";
  const kerndock_launch one{{1, 1, 1}, {1, 1, 1}, 0};
  const embed::Module listed = host->compile(source, {}, {"keep<7>"});
  Ints out(1);
  listed.kernel("keep<7>").set_launch(one).run();
  listed.kernel("fetch").bind("arg0", out).set_launch(one).run();
  EXPECT_EQ(out[0], 7);
  EXPECT_THAT([&] { listed.kernel("keep<8>"); },
              refuses(KERNDOCK_INPUT_ERROR, "share the variable kept", "\"kernels\""));
  EXPECT_THAT([&] { listed.kernel("lost"); }, refuses(KERNDOCK_PLUGIN_ERROR, "no kernel", "fetch"));
  EXPECT_THAT([&] { host->compile("int x = ;"); }, refuses(KERNDOCK_PLUGIN_ERROR, "(source)(1)"));
}

TEST_P(EmbeddedForms, ASourceThatNeedsNvccCompilesInAnApplicationThatIgnoresItsChildren) {
  const IgnoredChildren ignored;
  const embed::Module module = host->compile(R"(#include <unistd.h>
      __global__ void seven(int* out) { *out = 7; }
      int main() { return getpid(); })");
  Ints out(1);
  module.kernel("seven").bind("arg0", out).set_launch({{1, 1, 1}, {1, 1, 1}, 0}).run();
  EXPECT_EQ(out[0], 7);
}

TEST_P(EmbeddedForms, AHostThatSanitizesFindsARaceInEveryLaunchThatHasOne) {
  const ScopedVariable switched_on("KERNDOCK_SANITIZE", "1");
  const embed::Host checked;
  EXPECT_THAT(checked.device(), mentions("\"emu\""));
  Ints data = counting<int32_t>(64);
  auto reverse = checked.compile(reverse_source).kernel("reverse").bind("arg0", data);
  reverse.set_launch({{1, 1, 1}, {64, 1, 1}, 0});
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(
        [&] { reverse.set("arg1", false).run(); },
        testing::ThrowsMessage<embed::SanitizerError>(mentions("(source):", "race", "tile")));
    reverse.set("arg1", true).run();
  }
  EXPECT_THAT([&] { checked.buffer<float>({4}).download(); },
              refuses(KERNDOCK_JOB_FAILED, "uninitialized"));
  const ScopedVariable mistyped("KERNDOCK_SANITIZE", "sure");
  EXPECT_THAT([] { embed::Host(); }, refuses(KERNDOCK_INPUT_ERROR, "KERNDOCK_SANITIZE"));
}

TEST_P(EmbeddedForms, AHostThatSanitizesFindsAWritePastAnArrayOnEitherDevice) {
  const embed::Host checked(GetParam(), {}, {}, KERNDOCK_SANITIZE);
  Ints data(3);
  auto fill = checked.compile("__global__ void k(int* x) { x[threadIdx.x] = 1; }").kernel("k");
  fill.bind("arg0", data).set_launch({{1, 1, 1}, {3, 1, 1}, 0}).run();
  EXPECT_THAT([&] { fill.set_launch({{1, 1, 1}, {4, 1, 1}, 0}).run(); },
              refuses(KERNDOCK_JOB_FAILED, "out_of_bounds", "arg0"));
}

TEST_P(EmbeddedForms, OptionsOfTheFirstVersionsSizeStillOpenAHost) {
  const kerndock_host_options options{.struct_size = offsetof(kerndock_host_options, flags),
                                      .device = "emu",
                                      .flags = ~uint64_t{0}};
  kerndock_host_handle handle = nullptr;
  ASSERT_EQ(kerndock_host_open(&options, &handle), KERNDOCK_OK);
  EXPECT_EQ(kerndock_host_flags(handle), 0);
  kerndock_host_close(handle);
}

}  // namespace
}  // namespace kerndock::test
