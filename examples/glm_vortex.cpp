// Particles fall round a vortex into a bowl of triangles, and bounce. The data is glm's, and the physics is written
// once: the kernel runs it on traced values, and the host on glm's, to check the kernel.
#include <glm/gtc/matrix_transform.hpp>
#include <spvdsl/glm.hpp>

#include "common.hpp"

using namespace spvdsl;

namespace {

enum class Material : uint32_t { rubber, clay };

struct Particle {
  glm::vec3 position;
  Material material;
  glm::vec3 velocity;
  uint32_t bounces;
};
SPVDSL_STRUCT(Particle, position, material, velocity, bounces);

struct Triangle {
  glm::vec3 a, b, c;
};
SPVDSL_STRUCT(Triangle, a, b, c);

constexpr float dt = 1.0F / 128;
const glm::vec3 gravity(0, -9.8F, 0);

/// Whether the segment from `start` to `start + move` passes through the triangle, by Möller and Trumbore's test.
auto crosses(const auto& start, const auto& move, const auto& triangle) {
  const auto ab = triangle.b - triangle.a, ac = triangle.c - triangle.a, from_a = start - triangle.a;
  const auto p = cross(move, ac), q = cross(from_a, ab);
  const auto scale = 1 / dot(ab, p);
  const auto u = dot(from_a, p) * scale, v = dot(move, q) * scale, t = dot(ac, q) * scale;
  return u >= 0 && v >= 0 && u + v <= 1 && t >= 0 && t <= 1;
}

/// One step. A particle that would pass through a triangle stays where it is, and turns.
void advance_one(auto& particle, const auto& swirl, const auto& triangles) {
  particle.velocity += dt * (gravity + swirl * particle.position);
  const auto move = dt * particle.velocity;
  const auto springiness = ternary(particle.material == Material::rubber, 0.8F, 0.2F);
  auto next = particle.position + move;
  for (const auto& triangle : triangles) {
    const auto hits = crosses(particle.position, move, triangle);
    const auto normal = normalize(cross(triangle.b - triangle.a, triangle.c - triangle.a));
    const auto turned = particle.velocity - (1 + springiness) * dot(particle.velocity, normal) * normal;
    particle.velocity = ternary(hits, turned, particle.velocity);
    particle.bounces += ternary(hits, 1U, 0U);
    next = ternary(hits, particle.position, next);
  }
  particle.position = next;
}

std::vector<Triangle> bowl(int sides) {
  const auto rim = [&](int i) {
    const float angle = glm::radians(360.0F) * static_cast<float>(i) / static_cast<float>(sides);
    return glm::vec3(glm::rotate(glm::mat4(1), angle, {0, 1, 0}) * glm::vec4(4, 2, 0, 1));
  };
  std::vector<Triangle> triangles;
  for (int i = 0; i < sides; ++i) triangles.push_back({glm::vec3(0), rim(i), rim(i + 1)});
  return triangles;
}

std::vector<Particle> cloud(size_t count) {
  const std::vector<float> random = example::random_floats(3 * count, 1);
  std::vector<Particle> particles;
  for (size_t i = 0; i < count; ++i) {
    const glm::vec3 offset(random[3 * i], random[3 * i + 1] / 2, random[3 * i + 2]);
    particles.push_back({glm::vec3(0, 2, 0) + 1.5F * offset, i % 2 == 0 ? Material::rubber : Material::clay, {}, 0});
  }
  return particles;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t count = 4096, checked = 256, steps = 128;
    const std::vector<Triangle> triangles = bowl(5);
    const glm::mat3 swirl(0, 0, -1, 0, 0, 0, 1, 0, 0);
    std::vector<Particle> particles = cloud(count);

    const Kernel simulate({.workgroup = {64}}, [&](UInt passes, Mat3 field, Span<Particle> all) {
      const UInt i = global_id().x;
      return_if(i >= all.size());
      const Array<const Triangle> mesh(triangles);
      Var<Particle> particle = all[i];
      for_(0, passes, [&] { advance_one(particle, field, mesh); });
      all[i] = particle;
    });
    Buffer on_device(gpu, particles);
    gpu.run(simulate, Threads(count), steps, swirl, on_device);
    const std::vector<Particle> results = on_device.download();

    // A last bit can decide in which step a particle bounces, and then the two paths part. So a few may differ.
    uint32_t alike = 0, bounces = 0;
    for (uint32_t i = 0; i < checked; ++i) {
      for (uint32_t step = 0; step < steps; ++step) advance_one(particles[i], swirl, triangles);
      bounces += particles[i].bounces;
      if (distance(results[i].position, particles[i].position) < 1e-3F && results[i].bounces == particles[i].bounces)
        ++alike;
    }
    std::printf("%u of %u particles end where the host has them, after %u bounces\n", alike, checked, bounces);
    if (alike < checked - checked / 32 || bounces < checked) example::report_wrong("the particles' paths");
  });
}
