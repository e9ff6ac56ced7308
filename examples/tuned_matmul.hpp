// A half-precision product of square matrices with cooperative matrices, in the many forms that a tuner chooses from.
#pragma once

#include <spvdsl/tuner.hpp>
#include <string>
#include <vector>

namespace example::tuned_matmul {

using namespace spvdsl;

/// A subgroup keeps `tiles` by `tiles` accumulators of `m` by `n`. A workgroup's `subgroups` lie one below another.
struct Form {
  uint32_t m, n, k, tiles, subgroups;
  Lowering lowering;

  std::string name() const {
    using std::to_string;
    return to_string(m) + 'x' + to_string(n) + 'x' + to_string(k) + ", " + to_string(tiles * tiles) + " a subgroup, " +
           to_string(subgroups) + " a workgroup" + (lowering == Lowering::always ? ", lowered" : "");
  }
  Groups grid(uint32_t size) const { return Groups(size / (n * tiles), size / (m * tiles * subgroups)); }
  bool divides(uint32_t size) const {
    return size % (n * tiles) == 0 && size % (m * tiles * subgroups) == 0 && size % k == 0;
  }
};

inline auto kernel_for(const Form& form, uint32_t size) {
  return Kernel({.subgroups = form.subgroups}, [&](Span<const half> a, Span<const half> b, Span<float> c) {
    const uint32_t tiles = form.tiles;
    UInt row = (group_id().y * form.subgroups + subgroup_id()) * (form.m * tiles);
    UInt column = group_id().x * (form.n * tiles);
    std::vector<Accumulator<float>> sums;
    sums.reserve(tiles * tiles);
    for (uint32_t i = 0; i < tiles * tiles; ++i) sums.emplace_back(Shape{form.m, form.n});
    for_(0, size, form.k, [&](UInt step) {
      std::vector<CoopMatB<half>> across;
      across.reserve(tiles);
      for (uint32_t x = 0; x < tiles; ++x) {
        across.emplace_back(Shape{form.k, form.n}).load(b, step * size + column + x * form.n, size);
      }
      for (uint32_t y = 0; y < tiles; ++y) {
        CoopMatA<half> down(Shape{form.m, form.k});
        down.load(a, (row + y * form.m) * size + step, size);
        for (uint32_t x = 0; x < tiles; ++x) sums[y * tiles + x] += down * across[x];
      }
    });
    for (uint32_t i = 0; i < tiles * tiles; ++i) {
      sums[i].store(c, (row + i / tiles * form.m) * size + column + i % tiles * form.n, size);
    }
  });
}

/// Each shape that the device has for this product, and one lowered. A CPU gets fewer, as it compiles slowly.
inline std::vector<Form> forms_for(const Device& gpu, uint32_t size) {
  const bool is_cpu = gpu.info().kind == DeviceKind::cpu;
  std::vector<Form> forms;
  const auto add = [&](uint32_t m, uint32_t n, uint32_t k, Lowering lowering) {
    for (uint32_t tiles = 1; tiles <= (is_cpu ? 2 : 4); tiles *= 2) {
      for (uint32_t subgroups = 1; subgroups <= (is_cpu ? 1 : 8); subgroups *= 2) {
        if (const Form form{m, n, k, tiles, subgroups, lowering}; form.divides(size)) forms.push_back(form);
      }
    }
  };
  for (const MatrixSupport& shape : gpu.target().matrices) {
    const bool suits = shape.a == Component::float16 && shape.b == shape.a && shape.c == Component::float32 &&
                       shape.result == shape.c && !shape.flexible;
    if (suits) add(shape.m, shape.n, shape.k, Lowering::never);
  }
  add(8, 8, 8, Lowering::always);
  return forms;
}

/// They trace their kernels only when they are recorded, so a warm start traces none but the winner.
inline std::vector<Candidate> candidates_for(const std::vector<Form>& forms, uint32_t size, const Buffer<half>& a,
                                             const Buffer<half>& b, Buffer<float>& c) {
  std::vector<Candidate> candidates;
  for (const Form& form : forms) {
    candidates.push_back({form.name(), [&, form, size](Stream& stream) {
                            stream.run(kernel_for(form, size), {.lowering = form.lowering}, form.grid(size), a, b, c);
                          }});
  }
  return candidates;
}

}  // namespace example::tuned_matmul
