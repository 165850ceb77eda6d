#include "ptx/texture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>

#include "core/half.hpp"

namespace kerndock::ptx {
namespace {

constexpr int64_t outside_texture = -1;
constexpr int weight_bits = 8;
constexpr int weight_steps = 1 << weight_bits;

/// Returns the index within 0 to `size` that stands for `index`, or `outside_texture`.
int64_t apply_address_mode(AddressMode mode, int64_t index, int64_t size) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::border) return outside_texture;
  if (mode == AddressMode::clamp) return index < 0 ? 0 : size - 1;
  const int64_t period = mode == AddressMode::wrap ? size : 2 * size;
  const int64_t within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

float from_srgb(float value) {
  return value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
}

uint32_t read_channel(const Texture& texture, const std::byte* texel, uint32_t channel) {
  const TexelFormat& format = texture.format;
  const auto load = [&]<class Word>(Word word) -> uint32_t {
    std::memcpy(&word, texel + channel * sizeof word, sizeof word);
    return word;
  };
  const uint32_t bits = format.channel_bytes == 4   ? load(uint32_t{})
                        : format.channel_bytes == 2 ? load(uint16_t{})
                                                    : load(uint8_t{});
  if (format.kind == TexelFormat::Kind::floating) {
    if (format.channel_bytes == 4) return bits;
    const auto half = std::bit_cast<Float16>(static_cast<uint16_t>(bits));
    return std::bit_cast<uint32_t>(static_cast<float>(half));
  }
  const bool has_sign = format.kind == TexelFormat::Kind::signed_integer;
  const int unused = 32 - 8 * format.channel_bytes;
  const int64_t value =
      has_sign ? int64_t{static_cast<int32_t>(bits << unused) >> unused} : int64_t{bits};
  if (!texture.normalized_values) return static_cast<uint32_t>(value);
  const auto greatest = static_cast<float>(UINT32_MAX >> unused >> (has_sign ? 1 : 0));
  const float normalized = std::max(static_cast<float>(value) / greatest, -1.0F);
  return std::bit_cast<uint32_t>(texture.srgb && channel < 3 ? from_srgb(normalized) : normalized);
}

/// Reads the texel at indices that have been through apply_address_mode().
Texel read_texel(const Texture& texture, const Image& image, const std::array<int64_t, 3>& index) {
  const auto [x, y, z] = index;
  if (x == outside_texture || y == outside_texture || z == outside_texture) return texture.border;
  const std::byte* stored = image.row(y, z) + x * texture.format.bytes();
  const auto channel = [&](uint32_t number) {
    return number < texture.format.channels ? read_channel(texture, stored, number) : 0;
  };
  return {channel(0), channel(1), channel(2), channel(3)};
}

/// Rounds down. Without SSE4, std::floor() takes several times as long.
int64_t whole_part(double value) {
  const auto truncated = static_cast<int64_t>(value);
  return truncated - (static_cast<double>(truncated) > value ? 1 : 0);
}

/// The two texels along one axis between which a coordinate lies, and the second one's weight.
struct Neighbours {
  std::array<int64_t, 2> indices{};
  float weight = 0;
};

/// Returns the neighbours along each axis. Without `filters`, only the first of each counts.
template <uint32_t Axes>
std::array<Neighbours, 3> find_neighbours(const Texture& texture, const Image& image,
                                          const TexturePoint& point, bool filters) {
  std::array<Neighbours, 3> all;
  all[2].indices.fill(std::min(point.layer, image.extents[2] - 1));
  for (uint32_t axis = 0; axis < Axes; ++axis) {
    const int64_t size = image.extents[axis];
    AddressMode mode = texture.address_modes[axis];
    double position = std::isnan(point.coordinates[axis]) ? 0 : point.coordinates[axis];
    if (point.is_normalized) {
      position *= static_cast<double>(size);
    } else if (mode != AddressMode::border) {
      mode = AddressMode::clamp;  // Only normalized coordinates can wrap or mirror.
    }
    position = std::clamp(position, -0x1p50, 0x1p50);
    int64_t first = whole_part(position);
    if (filters) {
      const auto steps = whole_part((position - 0.5) * weight_steps + 0.5);
      first = steps >> weight_bits;
      all[axis].weight = static_cast<float>(steps & (weight_steps - 1)) / weight_steps;
    }
    all[axis].indices = {apply_address_mode(mode, first, size),
                         apply_address_mode(mode, first + 1, size)};
  }
  return all;
}

/// Sums texels of floats, each with a weight.
class Mixture {
 public:
  void add(const Texel& texel, double weight) {
    for (size_t channel = 0; channel < texel.size(); ++channel) {
      sums_[channel] += weight * std::bit_cast<float>(texel[channel]);
    }
  }

  Texel texel() const {
    Texel mixed;
    for (size_t channel = 0; channel < mixed.size(); ++channel) {
      mixed[channel] = std::bit_cast<uint32_t>(static_cast<float>(sums_[channel]));
    }
    return mixed;
  }

 private:
  std::array<double, 4> sums_{};
};

template <uint32_t Axes>
[[gnu::flatten]] Texel sample_along(const Texture& texture, const Image& image,
                                    const TexturePoint& point) {
  const std::array<Neighbours, 3> along =
      find_neighbours<Axes>(texture, image, point, texture.filters);
  if (!texture.filters) {
    return read_texel(texture, image,
                      {along[0].indices[0], along[1].indices[0], along[2].indices[0]});
  }
  Mixture mixture;
  for (uint32_t corner = 0; corner < 1U << Axes; ++corner) {
    std::array<int64_t, 3> index{};
    double weight = 1;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint32_t side = corner >> axis & 1;
      index[axis] = along[axis].indices[side];
      weight *= side == 1 ? along[axis].weight : 1 - along[axis].weight;
    }
    // A texel with no weight must not count even if it is infinite.
    if (weight != 0) mixture.add(read_texel(texture, image, index), weight);
  }
  return mixture.texel();
}

Texel sample_level(const Texture& texture, const Image& image, const TexturePoint& point) {
  if (point.axes == 1) return sample_along<1>(texture, image, point);
  return point.axes == 2 ? sample_along<2>(texture, image, point)
                         : sample_along<3>(texture, image, point);
}

}  // namespace

TexturePoint cube_point(std::array<float, 3> direction, uint32_t layer) {
  const auto [x, y, z] = direction;
  uint32_t face = z >= 0 ? 4 : 5;
  float major = std::abs(z);
  std::array<float, 2> along{z >= 0 ? x : -x, -y};
  if (std::abs(x) > std::abs(y) && std::abs(x) > major) {
    face = x >= 0 ? 0 : 1;
    major = std::abs(x);
    along = {x >= 0 ? -z : z, -y};
  } else if (std::abs(y) > major) {
    face = y >= 0 ? 2 : 3;
    major = std::abs(y);
    along = {x, y >= 0 ? z : -z};
  }
  return {{(along[0] / major + 1) / 2, (along[1] / major + 1) / 2, 0}, 2, 6 * layer + face, true};
}

Texel sample(const Texture& texture, const TexturePoint& point, float level) {
  if (texture.levels.size() == 1) return sample_level(texture, texture.levels[0], point);
  level = std::isnan(level) ? 0 : level + texture.level_bias;
  level = std::min(std::max(level, texture.lowest_level), texture.highest_level);
  level = std::clamp(level, 0.0F, static_cast<float>(texture.levels.size() - 1));
  if (!texture.filters_levels) {
    return sample_level(texture, texture.levels[std::lround(level)], point);
  }
  const auto lower = static_cast<size_t>(level);
  const double weight = std::floor((level - lower) * weight_steps) / weight_steps;
  Mixture mixture;
  mixture.add(sample_level(texture, texture.levels[lower], point), 1 - weight);
  if (weight != 0) mixture.add(sample_level(texture, texture.levels[lower + 1], point), weight);
  return mixture.texel();
}

Texel gather(const Texture& texture, const TexturePoint& point, uint32_t channel) {
  const Image& image = texture.levels[0];
  const std::array<Neighbours, 3> along = find_neighbours<2>(texture, image, point, true);
  const auto corner = [&](size_t x, size_t y) {
    const std::array index{along[0].indices[x], along[1].indices[y], along[2].indices[0]};
    return read_texel(texture, image, index)[channel];
  };
  return {corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0)};
}

Texel texel_at(const Texture& texture, std::array<int64_t, 3> index) {
  const Image& image = texture.levels[0];
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const bool has_border = texture.address_modes[axis] == AddressMode::border;
    index[axis] = apply_address_mode(has_border ? AddressMode::border : AddressMode::clamp,
                                     index[axis], image.extents[axis]);
  }
  return read_texel(texture, image, index);
}

uint64_t Textures::add(Texture texture) {
  const std::unique_lock lock(mutex_);
  objects_[++last_handle_] = std::make_shared<const Texture>(std::move(texture));
  return last_handle_;
}

void Textures::remove(uint64_t handle) {
  const std::unique_lock lock(mutex_);
  objects_.erase(handle);
}

std::shared_ptr<const Texture> Textures::find(uint64_t handle) const {
  const std::shared_lock lock(mutex_);
  const auto found = objects_.find(handle);
  return found != objects_.end() ? found->second : nullptr;
}

}  // namespace kerndock::ptx
