// Sums through the C API, beside the same kernel launched by hand. Each line of output is a name,
// and the median microseconds of the library and of its peer, which take turns.
// Usage: embedding_benchmark PATH/plain.so

#include <kerndock/host.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <kerndock/transform.cuh>
#include <random>
#include <vector>

#include "add_kernel.cuh"

namespace {

using kerndock::check;

struct Add {
  __device__ float operator()(float a, float b) const { return a + b; }
};

using Launcher = void(const float* a, const float* b, float* out, int64_t count, cudaStream_t);

void launch_plain(const float* a, const float* b, float* out, int64_t count, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(kerndock::ceil_div<int64_t>(count, 256));
  add_kernel<<<blocks, 256, 0, stream>>>(a, b, out, count);
}

/// The kernel, the grid and the block that vector.add chooses.
void launch_vector(const float* a, const float* b, float* out, int64_t count, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(kerndock::ceil_div<int64_t>(count, 4 * 256));
  kerndock::detail::transform_kernel<4><<<blocks, 256, 0, stream>>>(Add{}, count, out, a, b);
}

void must(kerndock_result result) {
  if (result != KERNDOCK_OK) throw std::runtime_error(kerndock_last_error());
}

void bind(kerndock_call_handle call, float* a, float* b, float* out, int64_t count, int32_t kind) {
  for (const auto& [name, data] : {std::pair{"a", a}, {"b", b}, {"out", out}}) {
    const kerndock_tensor tensor{sizeof tensor, {KERNDOCK_FLOAT, 32, 1}, data, &count, nullptr, 1,
                                 kind};
    must(kerndock_call_bind(call, name, &tensor));
  }
}

struct Rival {
  std::function<void()> once;
  std::function<void()> finish = [] {};

  double microseconds(int repeats) const {
    const auto start = std::chrono::steady_clock::now();
    for (int pass = 0; pass < repeats; ++pass) once();
    finish();
    const auto elapsed = std::chrono::steady_clock::now() - start;
    return std::chrono::duration<double, std::micro>(elapsed).count() / repeats;
  }
};

void race(const char* name, const Rival& ours, const Rival& peer, int rounds, int repeats) {
  std::vector<double> samples[2];
  for (int round = -1; round < rounds; ++round) {  // the first warms up
    const double times[]{ours.microseconds(repeats), peer.microseconds(repeats)};
    for (int side = 0; side < 2 && round >= 0; ++side) samples[side].push_back(times[side]);
  }
  for (auto& side : samples) std::sort(side.begin(), side.end());
  std::printf("%s %f %f\n", name, samples[0][rounds / 2], samples[1][rounds / 2]);
}

struct Arrays {
  explicit Arrays(size_t count) : a(count), b(count), out(count) {
    std::minstd_rand random(std::random_device{}());
    for (size_t i = 0; i < count; ++i) {
      a[i] = static_cast<float>(random() % 1000);
      b[i] = static_cast<float>(i % 4099);
    }
  }

  /// Holds `way` to the sums.
  void verify(const std::function<void()>& way) {
    std::fill(out.begin(), out.end(), -1);
    way();
    for (size_t i = 0; i < out.size(); ++i) {
      if (out[i] != a[i] + b[i]) throw std::runtime_error("a sum is wrong");
    }
  }

  std::vector<float> a, b, out;
};

float* on_device(const std::vector<float>& values, bool copied = true) {
  float* address = nullptr;
  check(cudaMalloc(&address, 4 * values.size()));
  if (copied) check(cudaMemcpy(address, values.data(), 4 * values.size(), cudaMemcpyHostToDevice));
  return address;
}

void the_tutorial_way(Arrays& arrays) {
  float* a = on_device(arrays.a);
  float* b = on_device(arrays.b);
  float* out = on_device(arrays.out, false);
  launch_vector(a, b, out, std::ssize(arrays.a), nullptr);
  check(cudaMemcpy(arrays.out.data(), out, 4 * arrays.out.size(), cudaMemcpyDeviceToHost));
  for (float* address : {a, b, out}) check(cudaFree(address));
}

template <Launcher Direct>
void prepared_call(kerndock_host_handle host, const char* op) {
  constexpr int64_t count = 1024;
  kerndock_call_handle add = nullptr;
  must(kerndock_call_create(host, op, &add));
  Arrays arrays(count);
  float* a = on_device(arrays.a);
  float* b = on_device(arrays.b);
  float* out = on_device(arrays.out);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaDeviceSynchronize());
  const auto wait = [&] { check(cudaStreamSynchronize(stream)); };
  bind(add, a, b, out, count, KERNDOCK_DEVICE_CUDA);
  arrays.verify([&] {
    must(kerndock_call_run(add, stream));
    check(cudaMemcpy(arrays.out.data(), out, 4 * count, cudaMemcpyDeviceToHost));
  });
  race(op, {[&] { must(kerndock_call_launch(add, stream)); }, wait},
       {[&] { Direct(a, b, out, count, stream); }, wait}, 101, 1000);
}

/// The library's side makes a new call each time, as the tutorial keeps nothing either.
void host_arrays(kerndock_host_handle host, const char* name, int64_t count, int rounds,
                 int repeats) {
  Arrays arrays(count);
  const Rival ours{[&] {
    kerndock_call_handle add = nullptr;
    must(kerndock_call_create(host, "vector.add", &add));
    bind(add, arrays.a.data(), arrays.b.data(), arrays.out.data(), count, KERNDOCK_DEVICE_CPU);
    must(kerndock_call_run(add, nullptr));
    kerndock_call_destroy(add);
  }};
  const Rival tutorial{[&] { the_tutorial_way(arrays); }};
  arrays.verify(ours.once);
  arrays.verify(tutorial.once);
  race(name, ours, tutorial, rounds, repeats);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("give the path of plain.so");
  const kerndock_host_options options{sizeof options, 0, nullptr, "cuda:0"};
  kerndock_host_handle host = nullptr;
  must(kerndock_host_open(&options, &host));
  must(kerndock_plugin_load(host, argv[1]));
  // These leave small allocations behind, which spares the tutorial way a new block each time.
  prepared_call<launch_vector>(host, "vector.add");
  prepared_call<launch_plain>(host, "plain.add");
  host_arrays(host, "small", 1024, 31, 100);
  host_arrays(host, "large", int64_t{1} << 28, 5, 1);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
