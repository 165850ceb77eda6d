#include "inspection_test.hpp"

namespace kerndock::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Profile : public InspectionTest {
 protected:
  Outcome profile(std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {"profile", "job.json", "--target", "none"});
    return kerndock(more);
  }

  nlohmann::json kernel() const { return profile({"--json"}).json()["kernels"].at(0); }

  static nlohmann::json line_of(const nlohmann::json& kernel, int number) {
    for (const nlohmann::json& line : kernel["lines"]) {
      if (line["line"] == number) return line;
    }
    return {};
  }
};

TEST_F(Profile, NamesTheBankConflictOfATransposeAndFindsThePaddedOneClean) {
  const Outcome slow = kerndock({"profile", example("slow.json"), "--out", "slow.json"});
  EXPECT_THAT(slow,
              passes("transpose.cu:20: shared loads take 65536 wavefronts where 2048 would do",
                     "32-way bank conflict", "stride of 128 bytes", "pad each row",
                     "registers, no spills, 100% occupancy"));
  EXPECT_THAT(slow.out, Not(HasSubstr(" ms")));
  const Outcome padded =
      kerndock({"profile", example("slow.json"), "--set", "padding=1", "--out", "padded.json"});
  EXPECT_THAT(padded, passes("transpose, 1 launch: clean"));
  EXPECT_EQ(std::ranges::count(padded.out, '\n'), 4) << padded.out;

  EXPECT_THAT(kerndock({"compare", "slow.json", "padded.json"}), passes("transpose: better"));
  EXPECT_THAT(kerndock({"compare", "padded.json", "slow.json"}),
              exits_with(1, {"2048 (ideal 2048) to 65536 (ideal 2048): worse"}));
}

TEST_F(Profile, GivesEachLineItsOwnCountsAndCause) {
  write_kernel(R"(float sum = x[i];
                  sum += x[32 * i];
                  sum += x[i + 1];
                  sum += x[i * i * 37 % 4093];
                  out[2 * i] = sum;)");
  const nlohmann::json counted = kernel();
  EXPECT_EQ(counted["global_load_requests"], 16);
  EXPECT_EQ(line_of(counted, 3)["global_load_sectors"], 16);
  EXPECT_EQ(line_of(counted, 4)["global_load_sectors"], 128);
  EXPECT_EQ(line_of(counted, 4)["ideal_global_load_sectors"], 16);
  EXPECT_EQ(line_of(counted, 5)["global_load_sectors"], 20);
  EXPECT_EQ(line_of(counted, 7)["global_store_sectors"], 32);
  EXPECT_EQ(counted["advice"].at(0)["line"], 4);
  EXPECT_THAT(profile(), passes("stride of 128 bytes", "start 4 bytes past", "scattered",
                                "stride of 8 bytes"));
}

TEST_F(Profile, CountsDivergenceAndActiveLanes) {
  write_kernel(R"(if (i % 4 == 0)
                    for (int pass = 0; pass < x[5]; ++pass) out[i] += x[pass];)");
  const nlohmann::json counted = kernel();
  EXPECT_EQ(line_of(counted, 3)["divergent_branches"], 4);
  EXPECT_EQ(counted["divergent_branches"], 4);
  const nlohmann::json loop = line_of(counted, 4);
  EXPECT_EQ(loop["thread_instructions"], 8 * loop["warp_instructions"].get<int>());
}

TEST_F(Profile, CountsLocalArraysButNeitherArgumentsNorConstants) {
  write_kernel(R"(float own[8];
                  for (int j = 0; j < 8; ++j) own[j] = j * i;
                  out[i] = twice(own[i % 8]) + table[i % 2];)",
               R"("grid": 2, "block": 64)", "float32",
               "__constant__ float table[2]; __noinline__ __device__ float twice(float a) { return "
               "2 * a; }");
  const nlohmann::json counted = kernel();
  EXPECT_EQ(counted["local_bytes"], 128 * (8 + 1) * 4);
  EXPECT_EQ(counted["global_load_requests"], 0);
}

TEST_F(Profile, FollowsGenericAddressesIntoEitherMemory) {
  write_kernel(R"(__shared__ float tile[2048];
                  tile[32 * threadIdx.x] = 1;
                  __syncthreads();
                  const float* from = i % 32 < x[8] ? tile + 32 * threadIdx.x : x + i;
                  asm("" : "+l"(from));
                  out[i] = *from;)");
  const nlohmann::json line = line_of(kernel(), 8);
  EXPECT_EQ(line["global_load_sectors"], 4 * 3);
  EXPECT_EQ(line["shared_load_wavefronts"], 4 * 8);
}

// Each lane's element and the wavefronts are those of one warp on an H100, by Nsight Compute.
TEST_F(Profile, CountsSharedAtomicsAndTilesAsAGpuDoes) {
  const auto counts = [&](std::string_view elements, std::string_view access) {
    write_kernel(fmt::format(R"(__shared__ alignas(128) double tile[512];
                                const int elements[] = {{{}}};
                                if (i >= 32) return;
                                const int own = elements[i];
                                const unsigned row = __cvta_generic_to_shared(tile + 2 * own);
                                {};)",
                             elements, access));
    const nlohmann::json counted = kernel();
    return std::array<int, 3>{counted["shared_load_wavefronts"], counted["shared_store_wavefronts"],
                              counted["global_load_sectors"]};
  };
  using testing::ElementsAre;
  const char* const scattered =
      "21, 22, 1, 23, 6, 5, 11, 7, 1, 31, 9, 7, 5, 6, 23, 22, "
      "10, 7, 31, 5, 6, 24, 23, 28, 4, 2, 10, 20, 0, 16, 30, 3";
  EXPECT_THAT(counts(scattered, "out[i] = atomicAdd((float*)tile + own, 1)"), ElementsAre(3, 0, 0));
  const char* const conflicting =
      "46, 19, 46, 19, 41, 20, 41, 20, 56, 40, 56, 40, 56, 62, 56, 62, "
      "46, 50, 46, 50, 56, 54, 56, 54, 4, 9, 4, 9, 60, 0, 60, 0";
  EXPECT_THAT(counts(conflicting, "out[i] = atomicAdd((unsigned long long*)tile + own, 1)"),
              ElementsAre(10, 0, 0));
  const char* const paired =
      "0, 1, 0, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7, "
      "8, 9, 8, 9, 10, 11, 10, 11, 12, 13, 12, 13, 14, 15, 14, 15";
  EXPECT_THAT(counts(paired, R"(asm volatile("{ .reg .b32 t<4>;"
                                "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {t0, t1, t2, t3}, [%0]; }"
                                :: "r"(row)))"),
              ElementsAre(4, 0, 0));
  const char* const repeating =
      "4, 4, 3, 3, 3, 3, 7, 7, 0, 0, 6, 6, 5, 5, 5, 5, 3, 2, 6, 5, 3, 7, 2, 6, 5, 7, 2, 0, 4, 0, "
      "1, 3";
  EXPECT_THAT(counts(repeating, R"(asm volatile("cp.async.ca.shared.global [%0], [%1], 16;"
                                   "cp.async.wait_all;" :: "r"(row), "l"(x + 4 * own)))"),
              ElementsAre(0, 0, 4));
}

TEST_F(Profile, IsTheSameOnEveryRunThoughAtomicsChooseTheAddresses) {
  write_kernel("if (i % 3 == 0) out[1 + int(atomicAdd(out, 1)) * 7 % 4000] = i;",
               R"("grid": 2000, "block": 96)");
  const nlohmann::json first = kernel();
  for (int run = 0; run < 3; ++run) EXPECT_EQ(kernel(), first);
}

TEST_F(Profile, KeepsSourceTextAsTextOnThePage) {
  write_kernel("out[32 * i] = 1;  // </code><script>alert(1)</script>");
  ASSERT_THAT(profile({"--html", "page.html"}), passes());
  const std::string page = read("page.html");
  EXPECT_THAT(page, HasSubstr("out[32 * i] = 1;  // &#60;/code&#62;&#60;script&#62;"));
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("One warp touches these 32 sectors"));
}

TEST_F(Profile, ShowsEachKernelBesideItsOwnInlineSource) {
  scratch.write("job.json", R"({"buffers": {"out": {"shape": [64]}}, "outputs": {"out": "out.npy"},
    "steps": [{"repeat": 3, "steps": [
      {"source": "__global__ void k(float* out) { out[threadIdx.x] = 11; }",
       "kernel": "k", "args": ["out"], "launch": {"grid": 1, "block": 32}},
      {"source": "__global__ void k(float* out) { out[threadIdx.x] += 22; }",
       "kernel": "k", "args": ["out"], "launch": {"grid": 1, "block": 32}}]}]})");
  ASSERT_THAT(profile({"--html", "page.html"}), passes());
  EXPECT_THAT(read("page.html"),
              testing::ContainsRegex("3 launches.*] = 11;.*3 launches.*] [+]= 22;"));
}

TEST_F(Profile, CountsWithoutLineInformationAndSaysHowToGetIt) {
  scratch.write("k.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .visible .entry k(.param .u64 out) {
      .reg .b64 %p; ld.param.u64 %p, [out]; st.global.u32 [%p], 1; ret; })");
  scratch.write("job.json", R"({"buffers": {"out": {"shape": [1]}}, "outputs": {"out": "out.npy"},
    "steps": [{"module": "k.ptx", "kernel": "k", "args": ["out"], "launch": {"grid": 3, "block": 40}}]})");
  EXPECT_THAT(profile(), passes("compile it with -lineinfo"));
  const nlohmann::json counted = kernel();
  EXPECT_EQ(counted["global_store_requests"], 6);
  EXPECT_EQ(counted["warp_instructions"], 3 * 6);
  EXPECT_EQ(counted["thread_instructions"], 3 * 120);
  EXPECT_FALSE(std::filesystem::exists(scratch / "out.npy"));
}

TEST_F(Profile, GivesAKernelItsOwnResourcesThoughTheAssemblerWarnsOfIt) {
  scratch.write("k.cu", R"(__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    __global__ void k(int* out) { *out = fib(3); })");
  scratch.write("job.json", R"({"buffers": {"out": {"dtype": "int32", "shape": [1]}},
    "steps": [{"module": "k.cu", "kernel": "k", "options": ["-G"], "args": ["out"],
               "launch": {"grid": 1, "block": 1}}]})");
  // Only the recursive function has a stack frame.
  const nlohmann::json counted = kerndock({"profile", "job.json", "--json"}).json()["kernels"][0];
  EXPECT_EQ(counted.at("resources").at("stack_bytes"), 0);
}

TEST_F(Profile, RefusesWhatItCannotDoOrCompare) {
  write_kernel("out[i] = 1;");
  EXPECT_THAT(profile({"--device", "emu,emu"}), is_refused(2, "one emu"));
  EXPECT_THAT(kerndock({"profile", "job.json", "--target", "sm_42"}),
              is_refused(2, "sm_80, sm_86"));
  EXPECT_THAT(profile({"--html", "k.cu"}), is_refused(2, "k.cu"));
  ASSERT_THAT(profile({"--out", "good.json"}), passes());
  scratch.write("report.json", kerndock({"run", "job.json", "--json", "--device", "emu"}).out);
  EXPECT_THAT(kerndock({"compare", "good.json", "report.json"}),
              is_refused(2, "report.json is not"));
  ASSERT_THAT(kerndock({"profile", example("wrong.json"), "--out", "failed.json"}), exits_with(1));
  EXPECT_THAT(kerndock({"compare", "good.json", "failed.json"}), is_refused(2, "has failed"));
}

}  // namespace
}  // namespace kerndock::test
