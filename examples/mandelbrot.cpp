// Draws the Mandelbrot set. Usage: mandelbrot [FILE.png]
#include <complex>

#include "common.hpp"

using namespace spvdsl;

namespace {

constexpr uint32_t width = 768, height = 576, limit = 200;
constexpr float pixel_size = 1.0f / 256, left = -2.125f, top = -1.125f;

void draw(Span<uint32_t> steps, Span<uint32_t> pixels) {
  UInt x = global_id().x, y = global_id().y;
  Vec2 c{left + Float(x) * pixel_size, top + Float(y) * pixel_size}, z;
  UInt count = 0;
  while_([&] { return count < limit && dot(z, z) <= 4; },
         [&] {
           z = Vec2{z.x * z.x - z.y * z.y, 2 * z.x * z.y} + c;
           ++count;
         });
  Vec3 colour = 0.5 - 0.5 * cos(sqrt(Float(count)) * Vec3{0.35, 0.5, 0.8});
  if_(count == limit, [&] { colour *= 0; });
  steps[y * width + x] = count;
  pixels[y * width + x] = pack_unorm4x8(Vec4{colour, 1});
}

uint32_t host_steps(uint32_t x, uint32_t y) {
  const std::complex<double> c(left + x * double{pixel_size}, top + y * double{pixel_size});
  uint32_t count = 0;
  for (std::complex<double> z; count < limit && std::norm(z) <= 4; ++count) z = z * z + c;
  return count;
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&](const Device& gpu) {
    Buffer<uint32_t> steps(gpu, width * height), pixels(gpu, width * height);
    gpu.run(Kernel({.workgroup = {16, 8}}, draw), Threads(width, height), steps, pixels);

    // Along the set's edge, rounding decides when a point escapes, so a few may differ from the host's doubles.
    const std::vector<uint32_t> got = steps.download();
    size_t differing = 0;
    for (uint32_t i = 0; i < got.size(); ++i) differing += got[i] == host_steps(i % width, i / width) ? 0 : 1;
    std::printf("%zu of %zu pixels differ from the host's\n", differing, got.size());
    if (differing > got.size() / 200) example::report_wrong("that is too many");
    example::write_png(argc > 1 ? argv[1] : "mandelbrot.png", width, height, pixels.download());
  });
}
