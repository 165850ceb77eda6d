#include <set>

#include "inspection_test.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

class Explain : public InspectionTest {
 protected:
  nlohmann::json explain(const std::string& element) const {
    const Outcome outcome = kerndock({"run", "job.json", "--json", "--explain", element});
    EXPECT_THAT(outcome, passes());
    return outcome.json().at("explanation");
  }

  /// Returns the indexes of "x" that stand behind the element's last write.
  std::multiset<int> sources_of(const std::string& element) const {
    const nlohmann::json explanation = explain(element);
    std::multiset<int> indexes;
    for (const nlohmann::json& load : explanation.at("writes").back()["loads"]) {
      if (load["buffer"] != "x") continue;
      EXPECT_EQ(std::stod(load["value"].get<std::string>()), load["index"].get<double>());
      indexes.insert(load["index"].get<int>());
    }
    return indexes;
  }

  Outcome first_nan() const { return kerndock({"run", "job.json", "--first-nan"}); }
};

TEST_F(Explain, IsSuggestedByAFailedCheckAndShowsTheWrongIndex) {
  EXPECT_THAT(kerndock({"run", example("wrong.json"), "--device", "emu"}),
              exits_with(1, {"run with --explain 'sums[63]'"}));
  EXPECT_THAT(kerndock({"run", example("wrong.json"), "--explain", "sums[63]"}),
              exits_with(1, {"thread 63 of block 0 wrote 63 at ", "wrong.cu:8, in kernel add_next",
                             "x[63] = 63", "x[0] = 0"}));
}

TEST_F(Explain, ListsOnlyTheLoadsBehindTheValue) {
  write_kernel(R"(out[i + 1000] = x[i + 7];
                  out[i] = x[i] * x[int(x[2 * i]) + 1];)");
  EXPECT_THAT(sources_of("out[70]"), ElementsAre(70, 140, 141));
  EXPECT_EQ(explain("out[70]")["writes"].at(0)["thread"], "thread 6 of block 1");
}

TEST_F(Explain, FollowsAValueThroughSharedMemoryShufflesCallsAndLocalArrays) {
  write_kernel(R"(__shared__ float tile[64];
                  tile[threadIdx.x] = x[i];
                  __syncthreads();
                  float own[4];
                  for (int j = 0; j < 4; ++j) own[j] = x[1000 + j];
                  const float other = __shfl_xor_sync(~0U, tile[63 - threadIdx.x], 1);
                  out[i] = first(other, x[2000]) + own[i % 4];)",
               R"("grid": 2, "block": 64)", "float32",
               "__noinline__ __device__ float first(float a, float b) { return a; }");
  EXPECT_THAT(sources_of("out[66]"), ElementsAre(124, 1002));
}

TEST_F(Explain, TellsTheLanesOfAVectorApart) {
  write_kernel(R"(const float4 in = reinterpret_cast<const float4*>(x)[i];
                  reinterpret_cast<float4*>(out)[i] = {in.w, in.z, in.y, in.x};)");
  EXPECT_THAT(sources_of("out[9]"), ElementsAre(10));
}

TEST_F(Explain, CountsEveryAtomicUpdateAndShowsTheLast) {
  write_kernel("atomicAdd(&out[i % 2], x[i]);");
  const nlohmann::json explanation = explain("out[1]");
  EXPECT_EQ(explanation["write_count"], 64);
  EXPECT_EQ(explanation["writes"].back()["value"], explanation["value"]);
  EXPECT_THAT(sources_of("out[1]"), ElementsAre(127));
}

TEST_F(Explain, FollowsSwapsAndKeepsAnIntermediateThatWouldBeFused) {
  const std::string job = R"job({
    "buffers": {"a": {"shape": [2, 3], "fill": "i"}, "b": {"shape": [2, 3]}},
    "steps": [{"repeat": 3, "swap": [["a", "b"]], "steps": [{"eval": "a + 10", "out": "b"}]},
              {"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}},
              {"eval": "c * 2", "out": "d"}],
    "checks": [{"buffer": "d", "equals": "4 * (i + 30)"}]})job";
  EXPECT_THAT(run_job(job, {"--explain", "a[1, 2]"}),
              passes(R"("value":"35","write_count":2)", R"("place":"a[5]")", R"("value":"25")"));
  EXPECT_THAT(run_job(job, {"--fuse", "always", "--explain", "c[1][0]"}),
              passes(R"("value":"66")", "steps[1] (vector.add)", R"("place":"a[3]")"));
}

TEST_F(Explain, SaysWhenNoThreadWroteTheElement) {
  write_kernel("out[i] = 1;");
  EXPECT_THAT(kerndock({"run", "job.json", "--explain", "out[128]"}), passes("no thread wrote it"));
}

TEST_F(Explain, RefusesAnElementThatDoesNotExistWithTheRemedy) {
  write_kernel("out[i] = 1;");
  const auto ask = [&](const std::string& element) {
    return kerndock({"run", "job.json", "--explain", element});
  };
  EXPECT_THAT(ask("otu[1]"), is_refused(2, R"(did you mean "out")"));
  EXPECT_THAT(ask("out[4096]"), is_refused(2, "from 0 to 4095"));
  EXPECT_THAT(ask("out[-1]"), is_refused(2, "from 0 to 4095"));
  EXPECT_THAT(ask("out[1, 1]"), is_refused(2, "float32[4096]"));
  EXPECT_THAT(ask("out"), is_refused(2, "'out[17]'"));
  EXPECT_THAT(kerndock({"run", "job.json", "--explain", "out[1]", "--sanitize"}),
              is_refused(2, "a run of their own"));
}

TEST_F(Explain, FindsTheFirstNanAndTheInfinityThatItCameFrom) {
  EXPECT_THAT(kerndock({"run", example("wrong.json"), "--first-nan"}),
              exits_with(1, {"thread 25 of block 1 stores nan to out[89]",
                             "wrong.cu:16, from div.rn.f32 of inf and inf", "inf arose at",
                             "wrong.cu:15", "sums[89] = 179"}));
}

TEST_F(Explain, FollowsANanToTheThreadAndLineWhereItArose) {
  for (const std::string dtype : {"float32", "float64", "float16"}) {
    write_kernel(R"(__shared__ T tile[64];
                    tile[threadIdx.x] = T(1) / (x[i] - T(70));
                    __syncthreads();
                    const T other = __shfl_xor_sync(~0U, tile[63 - threadIdx.x], 1);
                    out[i] = other + x[i];)",
                 R"("grid": 2, "block": 64)", dtype);
    EXPECT_THAT(first_nan(), exits_with(1, {"thread 56 of block 1 stores inf to out[120]",
                                            "k.cu:4, from", ", in thread 6 of block 1"}))
        << dtype;
  }
}

TEST_F(Explain, NamesAnInputThatAlreadyHeldTheNanAndWritesNoOutput) {
  EXPECT_THAT(run_job(R"job({"buffers": {"a": {"shape": [8], "fill": "nan if i == 6 else i"}},
                         "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
                         "outputs": {"c": "c.npy"}})job",
                      {"--first-nan"}),
              exits_with(1, {"stores nan to c[6]", R"("loaded_from":"a[6]")"}));
  EXPECT_FALSE(std::filesystem::exists(scratch / "c.npy"));
}

TEST_F(Explain, PassesAJobWhoseInfinitiesAreNeverStored) {
  write_kernel(R"(__shared__ float least[64];
                  least[threadIdx.x] = 1 / x[0];
                  __syncthreads();
                  out[i] = fminf(least[63 - threadIdx.x], x[i]);)");
  EXPECT_THAT(first_nan(), passes());
}

}  // namespace
}  // namespace kerndock::test
