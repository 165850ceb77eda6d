#include <array>

#include "host/api/host_test.hpp"

namespace kerndock::test {
namespace {

using embed::Shape;
using embed::Tensor;
using testing::ElementsAre;

class Calls : public HostTest {
 protected:
  embed::Call feature(const std::string& op) const {
    host->load(features_plugin());
    return host->call("sdk_features." + op);
  }
};
KERNDOCK_ON_EVERY_DEVICE(Calls);

/// More than one staging slot takes, and no multiple of anything.
constexpr size_t many = 1'000'003;

TEST_P(Calls, AddHostArraysOfEverySize) {
  auto add = host->call("vector.add");
  for (const size_t count : {size_t{0}, size_t{1}, size_t{1024}, size_t{262'144}, many}) {
    const Ints a = counting(count, 0);
    const Ints b = counting(count, 7);
    Ints sum(count + 1, -1);
    add.bind("a", a).bind("b", b).bind("out", Tensor(sum.data(), {std::ssize(a)})).launch();
    Ints expected(count + 1, -1);
    for (size_t i = 0; i < count; ++i) expected[i] = static_cast<int32_t>(2 * i + 7);
    EXPECT_TRUE(sum == expected) << count;
  }
}

TEST_P(Calls, MixHostAndDeviceMemoryAndWorkInPlace) {
  for (const size_t count : {size_t{5}, many}) {
    Ints total = counting(count, 0);
    const auto x = buffer_of(counting(count, 1));
    feature("accumulate").bind("total", total).bind("x", x).run();
    host->call("vector.add").bind("a", x).bind("b", total).bind("out", x).run();
    host->call("vector.add").bind("a", total).bind("b", total).bind("out", total).run();
    const Ints on_device = x.download();
    for (size_t i = 0; i < count; ++i) {
      ASSERT_EQ(total[i], 2 * (2 * i + 1));
      ASSERT_EQ(on_device[i], 3 * i + 2);
    }
  }
}

TEST_P(Calls, TakeLargeTensorsOfDifferentWidths) {
  const auto x = counting<uint8_t>(many);
  const std::vector<double> weights(many, 2);
  Floats out(many);
  const auto wide = counting<double>(many);
  std::vector<double> doubled(many);
  feature("weigh").bind("x", x).bind("weights", weights).bind("out", out).run();
  host->call("vector.add").bind("a", wide).bind("b", wide).bind("out", doubled).run();
  for (size_t i = 0; i < many; ++i) {
    ASSERT_EQ(out[i], 2.0F * (i % 256) + 0.5F);
    ASSERT_EQ(doubled[i], 2.0 * i);
  }
}

TEST_P(Calls, GiveScratchMemoryToAnOpOnALargeArray) {
  Ints x = counting(many, 0);
  feature("reverse").bind("x", x).bind("out", x).run();
  std::ranges::reverse(x);
  EXPECT_TRUE(x == counting(many, 0));
}

TEST_P(Calls, LaunchManyTimesOncePrepared) {
  const auto x = buffer_of(Floats{0, 10});
  auto step = host->call("vector.add_constant").bind("x", x).bind("out", x).set("value", 1);
  step.prepare();
  for (int pass = 0; pass < 100; ++pass) step.launch();
  EXPECT_THAT(x.download(), ElementsAre(100, 110));
}

TEST_P(Calls, FollowEachChangeOfAddressValueShapeAndDtype) {
  auto step = host->call("vector.add_constant").set("value", 1);
  const auto first = buffer_of(Floats{1, 2});
  const auto second = buffer_of(Floats{5, 6});
  const auto longer = buffer_of(Floats{1, 2, 3});
  const auto integers = buffer_of(Ints{1, 2, 3});
  step.bind("x", first).bind("out", first).launch();
  step.bind("x", second).bind("out", second).launch();
  step.set("value", 10).launch();
  step.bind("x", longer).bind("out", longer).launch();
  step.bind("x", integers).bind("out", integers).launch();
  EXPECT_THAT(first.download(), ElementsAre(2, 3));
  EXPECT_THAT(second.download(), ElementsAre(16, 17));
  EXPECT_THAT(longer.download(), ElementsAre(11, 12, 13));
  EXPECT_THAT(integers.download(), ElementsAre(11, 12, 13));
}

TEST_P(Calls, TellMinusZeroFromZero) {
  const Floats x{-0.0F};
  Floats out(1);
  auto step = host->call("vector.add_constant").bind("x", x).bind("out", out);
  step.set("value", 0.0).run();
  EXPECT_FALSE(std::signbit(out[0]));
  step.set("value", -0.0).run();
  EXPECT_TRUE(std::signbit(out[0]));
}

TEST_P(Calls, KeepAllTheBitsOfAnUnsignedParameter) {
  std::vector<uint64_t> x{1};
  host->call("vector.add_constant").bind("x", x).bind("out", x).set("value", UINT64_MAX - 2).run();
  EXPECT_EQ(x[0], UINT64_MAX - 1);
}

TEST_P(Calls, PlanAnOutputForTheCallerToAllocate) {
  auto iota = feature("iota").set("count", 5).set("first", 2);
  const auto [dtype, shape] = iota.output("out");
  EXPECT_EQ(dtype.code, KERNDOCK_INT);
  EXPECT_EQ(dtype.bits, 32);
  EXPECT_EQ(shape, Shape{5});
  const auto out = host->buffer<int32_t>(shape);
  iota.bind("out", out).run();
  EXPECT_THAT(out.download(), ElementsAre(2, 3, 4, 5, 6));

  embed::check(kerndock_call_bind(iota.get(), "out", nullptr));
  EXPECT_EQ(iota.reset("count").output("out").second, Shape{3});
}

TEST_P(Calls, GiveTheRealExtentOfABoundedOutputAndLeaveTheRestOfHostMemory) {
  const Ints x{5, 1, 7, 2};
  Ints out(4, -1);
  auto above = feature("above").bind("x", x).set("limit", 4).bind("out", out);
  EXPECT_EQ(above.run().extent("out"), 2);
  EXPECT_THAT(out, ElementsAre(5, 7, -1, -1));

  const auto input = buffer_of(x);
  const auto kept = host->buffer<int32_t>({4});
  EXPECT_EQ(above.bind("x", input).bind("out", kept).set("limit", 1).launch().extent("out"), 3);

  Ints none;
  EXPECT_EQ(above.bind("x", none).bind("out", none).run().extent("out"), 0);
}

TEST_P(Calls, RefuseAnExtentBeyondThePlan) {
  const Ints x(4);
  Ints out(4);
  EXPECT_THAT([&] { feature("claim").bind("x", x).set("extent", 5).bind("out", out).run(); },
              refuses(KERNDOCK_DEVICE_ERROR, "the extent 5", "at most 4"));
}

TEST_P(Calls, PassTheLaunchOnAndSayWhatTheOpIgnores) {
  std::vector<uint32_t> seen(7);
  auto report = feature("report_launch").bind("out", seen);
  report.set_launch({{4, 2, 0}, {8, 0, 0}, 64}).run();
  EXPECT_THAT(seen, ElementsAre(4, 2, 1, 8, 1, 1, 64));
  embed::check(kerndock_call_set_launch(report.get(), nullptr));
  report.run();
  EXPECT_THAT(seen, ElementsAre(2, 1, 1, 3, 1, 1, 16));
  EXPECT_THAT(log, testing::IsEmpty());

  Ints out(3);
  feature("iota").bind("out", out).set_launch({{9, 1, 1}}).run().run();
  EXPECT_THAT(log, ElementsAre("sdk_features.iota does not use the launch's grid"));
}

TEST_P(Calls, TimeOnlyTheLaunchesThatAskForIt) {
  Floats x(256, 0.5F);
  auto iterate = host->call("vector.iterate").bind("x", x).bind("out", x).set("r", 2.5);
  EXPECT_THAT([&] { iterate.run().elapsed_milliseconds(); },
              refuses(KERNDOCK_INPUT_ERROR, "KERNDOCK_TIMED"));
  const auto start = std::chrono::steady_clock::now();
  const double ms = iterate.set_flags(KERNDOCK_TIMED).run().elapsed_milliseconds();
  const std::chrono::duration<double, std::milli> wall = std::chrono::steady_clock::now() - start;
  EXPECT_GT(ms, 0);
  EXPECT_LT(ms, wall.count());
}

TEST_P(Calls, ShareAnOpsStateAcrossCallsAndStreams) {
  void* stream = nullptr;
  embed::check(kerndock_stream_create(host->get(), &stream));
  const auto out = host->buffer<int32_t>({1});
  feature("count_calls").bind("out", out).launch();
  feature("count_calls").bind("out", out).run(stream);
  EXPECT_THAT(out.download(stream), ElementsAre(2));
  kerndock_stream_destroy(host->get(), stream);
}

TEST_P(Calls, UseTheReferenceOfAGpuOnlyOpOnEmuAndSaySo) {
  Ints out(3);
  feature("needs_gpu").bind("out", out).run();
  EXPECT_EQ(out, on_emu() ? Ints({1, 1, 1}) : Ints({1, 2, 3}));
  if (!on_emu()) return;
  EXPECT_THAT(log, ElementsAre(mentions("needs_gpu", "reference stands in")));
  EXPECT_THAT([&] { feature("needs_gpu_alone").bind("out", out).run(); },
              refuses(KERNDOCK_DEVICE_ERROR, "needs a GPU"));
}

TEST_P(Calls, OutlastTheirHostAndAFailure) {
  Ints out(2);
  EXPECT_THAT([&] { feature("give_up").bind("out", out).run(); },
              refuses(KERNDOCK_DEVICE_ERROR, "sdk_features.give_up", "out of ideas"));
  const auto x = buffer_of(Ints{1, 2});
  auto fill = host->call("core.fill").bind("x", x).set("value", 9);
  auto add = host->call("vector.add").bind("a", x).bind("b", x).bind("out", out);
  host.reset();
  fill.launch();
  add.run();
  EXPECT_THAT(out, ElementsAre(18, 18));
}

TEST_P(Calls, TakePartOfABufferAtAnyElement) {
  const auto x = buffer_of(counting<float>(9));
  const Tensor middle = host->on_device(x.address() + 1, {7});
  host->call("vector.add").bind("a", middle).bind("b", middle).bind("out", middle).run();
  EXPECT_THAT(x.download(), ElementsAre(0, 2, 4, 6, 8, 10, 12, 14, 8));
}

TEST_P(Calls, CopyPartsOfBuffers) {
  const auto x = buffer_of(counting(many, 0));
  const std::array<int32_t, 2> patch{-1, -2};
  std::array<int32_t, 4> seen{};
  embed::check(kerndock_buffer_upload(x.get(), 4 * (many - 2), patch.data(), 8, nullptr));
  embed::check(kerndock_buffer_download(x.get(), 4 * (many - 4), seen.data(), 16, nullptr));
  EXPECT_THAT(seen, ElementsAre(many - 4, many - 3, -1, -2));
  EXPECT_EQ(kerndock_buffer_upload(x.get(), 4 * many - 7, patch.data(), 8, nullptr),
            KERNDOCK_INPUT_ERROR);
  EXPECT_EQ(kerndock_buffer_download(x.get(), 8, seen.data(), UINT64_MAX, nullptr),
            KERNDOCK_INPUT_ERROR);
  EXPECT_THAT(kerndock_last_error(), mentions("do not fit the buffer", "int32[1000003]"));
}

}  // namespace
}  // namespace kerndock::test
