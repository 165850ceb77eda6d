// Adds two float32 .npy files into a third as fast as we know how to by hand: a thread for each
// core, each with pinned 2 MiB chunks and a stream, reading into them and writing to a mapped file
// whose space is claimed while the driver starts. Usage: streamed_add A B OUT

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

namespace {

constexpr size_t header = 128;
constexpr size_t chunk = size_t{2} << 20;
constexpr size_t packs = chunk / sizeof(float4);

__global__ void add(float4* a, const float4* b) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] = {a[i].x + b[i].x, a[i].y + b[i].y, a[i].z + b[i].z, a[i].w + b[i].w};
}

void require(bool condition) {
  if (!condition) std::abort();
}

void stream_chunks(int a, int b, char* out, size_t size, std::atomic<size_t>& next) {
  char* pinned = nullptr;
  float4* device = nullptr;
  cudaStream_t stream = nullptr;
  cudaMallocHost(&pinned, 2 * chunk);
  cudaMalloc(&device, 2 * chunk);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  for (size_t at = 0; (at = next.fetch_add(chunk)) < size;) {
    const auto bytes = static_cast<ssize_t>(std::min(chunk, size - at));
    require(pread(a, pinned, bytes, at) == bytes && pread(b, pinned + chunk, bytes, at) == bytes);
    cudaMemcpyAsync(device, pinned, 2 * chunk, cudaMemcpyHostToDevice, stream);
    add<<<packs / 256, 256, 0, stream>>>(device, device + packs);
    cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, stream);
    madvise(out + at - header, bytes + header, MADV_POPULATE_WRITE);
    require(cudaStreamSynchronize(stream) == cudaSuccess);
    std::memcpy(out + at, pinned, bytes);
  }
}

}  // namespace

int main(int count, char** words) {
  require(count == 4);
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  const int a = open(words[1], O_RDONLY);
  const int b = open(words[2], O_RDONLY);
  const int sum = open(words[3], O_RDWR | O_CREAT | O_TRUNC, 0666);
  const off_t size = lseek(a, 0, SEEK_END);
  std::thread claim([&] { require(posix_fallocate(sum, 0, size) == 0); });
  require(cudaFree(nullptr) == cudaSuccess);
  claim.join();
  auto* out = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, sum, 0));
  require(out != MAP_FAILED && pread(a, out, header, 0) == header);

  std::atomic<size_t> next = header;
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads)
    thread = std::jthread([&] { stream_chunks(a, b, out, size, next); });
}
