// A plugin that launches just as its peer does, so that all the difference is the call's own cost.

#include <kerndock/plugin.hpp>

#include "add_kernel.cuh"

using kerndock::In;
using kerndock::Out;

void add(kerndock::Call& call, In<float> a, In<float> b, Out<float> out) {
  const auto [grid, block] = call.launch_for(a.size());
  add_kernel<<<grid, block, 0, call.stream()>>>(a.data(), b.data(), out.data(), a.size());
}

KERNDOCK_PLUGIN(plain, "1.0.0") { op("add", add).args("a", "b", "out").elementwise(); }
