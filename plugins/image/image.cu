#include <vector>

#include "picture.cuh"

// Sums are written with fma, in one order, so that integer results round alike on every device.

namespace image {
namespace {

using kerndock::Call;
using kerndock::In;
using kerndock::Out;

constexpr int largest_sigma = 100;
constexpr int sigmas_in_radius = 4;

/// Half of a normalised Gaussian, small enough to travel as a kernel's parameter.
struct Gaussian {
  int radius;
  float weights[sigmas_in_radius * largest_sigma + 1]{1};

  static int radius_for(double sigma) {
    return static_cast<int>(std::lround(sigmas_in_radius * sigma));
  }

  explicit Gaussian(double sigma) : radius(radius_for(sigma)) {
    const auto height = [&](int at) { return std::exp(-0.5 * at * at / (sigma * sigma)); };
    double total = 1;
    for (int at = 1; at <= radius; ++at) total += 2 * height(at);
    for (int at = 1; at <= radius; ++at) weights[at] = static_cast<float>(height(at) / total);
    weights[0] = static_cast<float>(1 / total);
  }

  template <class Sample>
  __host__ __device__ float weigh(Sample sample) const {
    float sum = weights[0] * sample(0);
    for (int at = 1; at <= radius; ++at) sum = std::fma(weights[at], sample(-at) + sample(at), sum);
    return sum;
  }
};

template <class T>
struct BlurAlongRows {
  const T* x;
  Picture picture;
  Gaussian gaussian;

  __host__ __device__ float operator()(int64_t row, int64_t column) const {
    const T* line = x + picture.row_start(row);
    const int64_t channel = column % picture.channels;
    return gaussian.weigh(
        [&](int at) -> float { return line[picture.beside(column, channel, at)]; });
  }
};

struct BlurAlongColumns {
  const float* x;
  Picture picture;
  Gaussian gaussian;

  __host__ __device__ float operator()(int64_t row, int64_t column) const {
    return gaussian.weigh([&](int at) { return x[picture.row_start(row + at) + column]; });
  }
};

template <class T>
struct Sobel {
  const T* x;
  Picture picture;

  __host__ __device__ float operator()(int64_t row, int64_t column) const {
    const int64_t channel = column % picture.channels;
    const auto at = [&](int down, int right) -> float {
      return x[picture.row_start(row + down) + picture.beside(column, channel, right)];
    };
    const auto across = [&](int down) { return at(down, 1) - at(down, -1); };
    const auto along = [&](int right) { return at(1, right) - at(-1, right); };
    const float gx = std::fma(2.0F, across(0), across(-1) + across(1));
    const float gy = std::fma(2.0F, along(0), along(-1) + along(1));
    return std::sqrt(std::fma(gx, gx, gy * gy));
  }
};

template <class T>
void blur(Call& call, In<T> x, double sigma, Out<T> out) {
  const Picture picture = Picture::of(x);
  const Gaussian gaussian(sigma);
  auto* between = call.scratch<float>(x.size());
  on_device(call, BlurAlongRows<T>{x.data(), picture, gaussian}, picture, between);
  on_device(call, BlurAlongColumns{between, picture, gaussian}, picture, out.data());
}

template <class T>
void blur_reference(In<T> x, double sigma, Out<T> out) {
  const Picture picture = Picture::of(x);
  const Gaussian gaussian(sigma);
  std::vector<float> between(x.size());
  on_host(BlurAlongRows<T>{x.data(), picture, gaussian}, picture, between.data());
  on_host(BlurAlongColumns{between.data(), picture, gaussian}, picture, out.data());
}

template <class T>
void sobel(Call& call, In<T> x, Out<T> out) {
  on_device(call, Sobel<T>{x.data(), Picture::of(x)}, Picture::of(x), out.data());
}

template <class T>
void sobel_reference(In<T> x, Out<T> out) {
  on_host(Sobel<T>{x.data(), Picture::of(x)}, Picture::of(x), out.data());
}

}  // namespace
}  // namespace image

KERNDOCK_PLUGIN(image, "1.0.0") {
  doc("Filters for pictures, each channel on its own. Edges are clamped.");
  const auto picture = tensor("x").rank(2, 3).doc("height x width, or height x width x channels");

  each<uint8_t, uint16_t, float>([&]<class T>() {
    op("blur", image::blur<T>)
        .args(picture, param("sigma", 1.0).range(0, image::largest_sigma).doc("in pixels"), "out")
        .doc("Gaussian blur, cut off at four sigma")
        .in_place()
        .capturable()
        .splits()
        .plan([](kerndock::Plan& plan) {
          plan.set_halo(image::Gaussian::radius_for(plan.param<double>("sigma")));
        })
        .reference(image::blur_reference<T>);
    op("sobel", image::sobel<T>)
        .args(picture, "out")
        .doc("The length of the 3 x 3 Sobel gradient; uint8 and uint16 saturate")
        .capturable()
        .splits()
        .plan([](kerndock::Plan& plan) { plan.set_halo(1); })
        .reference(image::sobel_reference<T>);
  });
}
