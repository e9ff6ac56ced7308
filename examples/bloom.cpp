// Makes bright lights glow, by blurring them through the levels of an image. Usage: bloom [FILE.png]
#include <algorithm>
#include <cstring>

#include "common.hpp"

using namespace spvdsl;

namespace {

using Srgba = vec<srgb8, 4>;

constexpr uint32_t width = 500, height = 282, levels = 7;
constexpr float threshold = 1, strength = 0.6f, reach = 0.75f;
/// Where a level is sampled around each texel of the next larger one, in its own texels.
constexpr vec2 taps[] = {{-reach, -reach}, {reach, -reach}, {-reach, reach}, {reach, reach}};

void keep_bright(Texture<vec4> scene, ImageSpan<vec4> bright) {
  UVec2 p = global_id()["xy"];
  bright.write(p, max(scene.read(p) - threshold, 0));
}

void add_blurred(Texture<vec4> smaller, ImageSpan<vec4> larger) {
  UVec2 p = global_id()["xy"];
  Vec2 centre = (Vec2(p) + 0.5) / Vec2(larger.size());
  Vec4 sum = larger.read(p);
  for (const vec2 tap : taps) sum += smaller.sample(centre + Vec2(tap) / Vec2(smaller.size())) / 4;
  larger.write(p, sum);
}

void tone_map(Texture<vec4> scene, Texture<vec4> glow, ImageSpan<Srgba> picture) {
  UVec2 p = global_id()["xy"];
  Vec4 light = scene.read(p) + glow.read(p) * (strength / levels);
  light /= light + 1;
  light.w = 1;
  picture.write(p, light);
}

/// A row of coloured lamps, each brighter than the last, over a dim chequered floor.
std::vector<vec4> make_scene() {
  std::vector<vec4> texels;
  for (uint32_t y = 0; y < height; ++y) {
    for (uint32_t x = 0; x < width; ++x) {
      const uint32_t lamp = x / 100;
      const bool is_lamp = std::hypot(x % 100 - 50.0, y - (190.0 - 25 * lamp)) < 9;
      const float power = static_cast<float>(8 << lamp), floor = (x / 25 + y / 25) % 2 == 0 ? 0.01f : 0.04f;
      const auto colour = [&](uint32_t channel) { return !is_lamp ? floor : lamp % 3 == channel ? power : power / 6; };
      texels.push_back({colour(0), colour(1), colour(2), 0});
    }
  }
  return texels;
}

/// One channel of a level, on the host.
struct Plane {
  int columns, rows;
  std::vector<double> values = std::vector<double>(columns * rows);

  double at(int x, int y) const { return values[std::clamp(y, 0, rows - 1) * columns + std::clamp(x, 0, columns - 1)]; }
  /// Texel centres lie at whole numbers.
  double sample(double x, double y) const {
    const int left = static_cast<int>(std::floor(x)), top = static_cast<int>(std::floor(y));
    const auto in_row = [&](int row) { return std::lerp(at(left, row), at(left + 1, row), x - left); };
    return std::lerp(in_row(top), in_row(top + 1), y - top);
  }
  Plane halved() const {
    Plane next{columns / 2, rows / 2};
    const auto share = [](int from, int to, double scale) {
      return std::max(std::min(from + 1.0, (to + 1) * scale) - std::max(from + 0.0, to * scale), 0.0) / scale;
    };
    for (int i = 0; i < next.columns * next.rows; ++i) {
      const int x = i % next.columns, y = i / next.columns;
      for (int n = 0; n < 9; ++n) {
        const int u = 2 * x + n % 3, v = 2 * y + n / 3;
        next.values[i] += at(u, v) * share(u, x, 1.0 * columns / next.columns) * share(v, y, 1.0 * rows / next.rows);
      }
    }
    return next;
  }
};

Plane host_glow(Plane level, uint32_t levels_left) {
  if (levels_left == 1) return level;
  const Plane smaller = host_glow(level.halved(), levels_left - 1);
  for (int y = 0; y < level.rows; ++y) {
    for (int x = 0; x < level.columns; ++x) {
      const double u = (x + 0.5) / level.columns * smaller.columns - 0.5,
                   v = (y + 0.5) / level.rows * smaller.rows - 0.5;
      for (const vec2 tap : taps) level.values[y * level.columns + x] += smaller.sample(u + tap.x, v + tap.y) / 4;
    }
  }
  return level;
}

/// The sRGB codes of one channel, not rounded.
std::vector<double> host_picture(const std::vector<vec4>& scene, size_t channel) {
  Plane bright{width, height};
  for (size_t i = 0; i < scene.size(); ++i) bright.values[i] = std::max(scene[i][channel] - threshold, 0.0f);
  std::vector<double> codes = host_glow(bright, levels).values;
  for (size_t i = 0; i < scene.size(); ++i) {
    const double light = scene[i][channel] + codes[i] * strength / levels, shown = light / (light + 1);
    codes[i] = 255 * (shown <= 0.0031308 ? shown * 12.92 : 1.055 * std::pow(shown, 1 / 2.4) - 0.055);
  }
  return codes;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&](const Device& gpu) {
    const std::vector<vec4> lights = make_scene();
    const Image<vec4> scene(gpu, {width, height}, lights);
    Image<vec4> glow(gpu, {width, height}, {.levels = levels});
    Image<Srgba> picture(gpu, {width, height});

    const KernelOptions tile{.workgroup = {8, 8}};
    const Kernel blur(tile, add_blurred);
    Stream stream(gpu, {.profiled = true});
    stream.run(Kernel(tile, keep_bright), {.name = "keep bright"}, Threads(width, height), scene, glow.level(0));
    stream.make_levels(glow);
    for (uint32_t i = levels - 1; i-- > 0;) {
      Image<vec4> larger = glow.level(i);
      stream.run(blur, {.name = "blur into level " + std::to_string(i)}, Threads(larger.size(0), larger.size(1)),
                 glow.level(i + 1).with({.filter = Sampler::Filter::linear}), larger);
    }
    stream.run(Kernel(tile, tone_map), {.name = "tone map"}, Threads(width, height), scene, glow, picture);
    stream.submit().wait();  // A first run may include the driver's compiling.
    if (gpu.info().timestamps) std::printf("%s", stream.profile().table().c_str());

    const std::vector<Srgba> texels = picture.download();
    for (size_t channel = 0; channel < 3; ++channel) {
      std::vector<int> codes;
      for (const Srgba& texel : texels) codes.push_back(texel[channel].bits);
      // Devices filter with weights of as few as 8 bits.
      example::expect_close(std::array{"red", "green", "blue"}[channel], codes, host_picture(lights, channel), 1.5);
    }
    std::vector<uint32_t> pixels(texels.size());
    std::memcpy(pixels.data(), texels.data(), pixels.size() * sizeof pixels[0]);
    example::write_png(argc > 1 ? argv[1] : "bloom.png", width, height, pixels);
  });
}
