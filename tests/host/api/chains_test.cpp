#include "host/api/host_test.hpp"

namespace kerndock::test {
namespace {

class Chains : public HostTest {
 protected:
  static constexpr size_t count = 1003;

  template <class X, class Out>
  embed::Call adding(const X& x, int32_t value, const Out& out) const {
    return host->call("vector.add_constant").bind("x", x).set("value", value).bind("out", out);
  }

  /// A buffer of -1, in which any write shows.
  embed::Buffer<int32_t> marked() const { return buffer_of(Ints(count, -1)); }
};
KERNDOCK_ON_EVERY_DEVICE(Chains);

TEST_P(Chains, MakeOneKernelThatSkipsOnlyItsTemporaries) {
  const auto x = buffer_of(counting(count, 0));
  const auto kept = marked();
  const auto skipped = marked();
  const auto y = marked();
  embed::Chain chain({adding(x, 1, kept), adding(kept, 10, skipped), adding(skipped, 100, y)});
  EXPECT_EQ(chain.temporary(skipped).prepare(), 1);
  chain.run();
  EXPECT_EQ(y.download(), counting(count, 111));
  EXPECT_EQ(kept.download(), counting(count, 1));
  EXPECT_EQ(skipped.download(), Ints(count, -1));
}

TEST_P(Chains, TakeTheCallsArgumentsAsTheyAreAtEachLaunch) {
  const auto x = buffer_of(counting(count, 0));
  const auto y = marked();
  embed::Call step = adding(x, 1, x);
  const embed::Chain chain({step, step, adding(x, 0, y)});
  chain.run();
  step.set("value", 5);
  chain.run();
  EXPECT_EQ(y.download(), counting(count, 12));
  EXPECT_EQ(chain.prepare(), 1);
}

TEST_P(Chains, WriteATemporaryThatACallAloneReads) {
  const auto x = buffer_of(counting(count, 0));
  const auto t = marked();
  Ints y(count);
  embed::Chain chain({adding(x, 1, t), adding(t, 1, t), adding(t, 1, embed::Tensor(y))});
  EXPECT_EQ(chain.temporary(t).prepare(), 2);
  chain.run();
  EXPECT_EQ(y, counting(count, 3));
}

TEST_P(Chains, DoNotFuseCallsWhoseTensorsOverlapInPart) {
  const auto x = buffer_of(counting(count, 0));
  const auto t = marked();
  const auto y = marked();
  const auto part = [&](const embed::Buffer<int32_t>& buffer, int first) {
    return host->on_device(static_cast<int32_t*>(buffer.tensor().data) + first, {count - 1});
  };
  const embed::Chain shifted(
      {adding(part(x, 0), 7, part(t, 1)), adding(part(t, 0), 0, part(y, 1))});
  EXPECT_EQ(shifted.prepare(), 2);
  shifted.run();
  Ints expected = counting(count, 5);
  expected[0] = expected[1] = -1;
  EXPECT_EQ(y.download(), expected);

  const embed::Chain unaligned(
      {adding(part(x, 1), 1, part(t, 1)), adding(part(t, 1), 1, part(y, 0))});
  EXPECT_EQ(unaligned.prepare(), 1);
  unaligned.run();
  expected = counting(count, 3);
  expected.back() = count + 4;
  EXPECT_EQ(y.download(), expected);
}

TEST_P(Chains, RefuseNoCallsAndCallsOfTwoHosts) {
  EXPECT_THAT([] { embed::Chain(std::vector<embed::Call>()); },
              refuses(KERNDOCK_INPUT_ERROR, "at least one call"));
  const embed::Host other("emu");
  EXPECT_THAT([&] { embed::Chain({host->call("vector.add"), other.call("vector.add")}); },
              refuses(KERNDOCK_INPUT_ERROR, "one host"));
}

}  // namespace
}  // namespace kerndock::test
