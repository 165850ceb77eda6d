#include <kerndock/plugin.hpp>
#include <kerndock/transform.cuh>

namespace {

struct Increment {
  __device__ float operator()(float x) const { return x + 1; }
};

/// Waiting is something that a graph cannot record.
void increment(kerndock::Call& call, kerndock::In<float> x, kerndock::Out<float> out) {
  kerndock::transform(call, Increment{}, out, x);
  kerndock::check(cudaStreamSynchronize(call.stream()));
}

}  // namespace

KERNDOCK_PLUGIN(waits, "1.0.0") {
  op("honest", increment).args("x", "out");
  op("mistaken", increment).args("x", "out").capturable();
}
