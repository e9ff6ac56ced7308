// The rows that scripts/gpu-check adds for a GPU: memory bandwidth and matrix arithmetic. A CPU runs them smaller.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <sstream>

#include "cublas.hpp"
#include "harness.hpp"
#include "peer_compiler.hpp"
#include "tuned_matmul.hpp"

namespace spvdsl::bench {
namespace {

/// The least time on the device of each, over alternating runs.
Measured on_device_in_turns(Stream& ours, Stream& peer) {
  Measured least{INFINITY, INFINITY};
  for (int turn = 0; turn < 20; ++turn) least = {std::min(least.ours, ours.time()), std::min(least.peer, peer.time())};
  return least;
}

std::string rates(double amount, Measured seconds, const char* unit) {
  std::ostringstream text;
  text.precision(3);
  text << ": " << amount / seconds.ours << " to " << amount / seconds.peer << ' ' << unit;
  return text.str();
}

// Vulkan does not tell a card's bandwidth. SPVDSL_BANDWIDTH gives it, in GB/s; without that the driver's copy stands
// in.
const Benchmark bandwidth("bandwidth", [] {
  const Device gpu;
  const bool is_cpu = gpu.info().kind == DeviceKind::cpu;
  constexpr uint32_t width = 256, rows = 64;
  const size_t count = size_t{rows} << (is_cpu ? 14 : 18);
  const Kernel saxpy({.workgroup = {width}}, [&](Float a, Span<const vec4> x, Span<vec4> y) {
    UInt i = global_id().y * static_cast<uint32_t>(count / rows) + global_id().x;
    y[i] += a * x[i];
  });
  Buffer<vec4> x(gpu, count), y(gpu, count), copy(gpu, count);
  x.fill({1, 1, 1, 1});
  Stream ours(gpu), peer(gpu);
  ours.run(saxpy, Threads(count / rows, rows), 1, x, y);
  peer.copy(x, copy);
  Measured seconds = on_device_in_turns(ours, peer);
  if (y.slice(count - 1, 1).download()[0].w != 20) throw Error("saxpy's result is wrong");

  const double gigabytes = 3e-9 * static_cast<double>(count * sizeof(vec4));
  const char* stated = std::getenv("SPVDSL_BANDWIDTH");
  seconds.peer = stated != nullptr ? gigabytes / std::stod(stated) : seconds.peer * 3 / 2;
  report((stated != nullptr ? "saxpy, beside the card" : "saxpy, beside the driver's copy") +
             rates(gigabytes, seconds, "GB/s"),
         seconds, is_cpu ? Goal{} : at_most(1.11));
});

/// example::tuned_matmul::kernel_for, in GLSL.
constexpr const char* tuned_matmul_glsl = R"(
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = SUBGROUPS * SUBGROUP_SIZE) in;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) buffer C { float c[]; };
#define Sum coopmat<float, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>
const int by_rows = gl_CooperativeMatrixLayoutRowMajor;

void main() {
  uint row = (gl_WorkGroupID.y * SUBGROUPS + gl_SubgroupID) * (M * TILES), column = gl_WorkGroupID.x * (N * TILES);
  Sum sums[TILES * TILES];
  [[unroll]] for (uint i = 0; i < TILES * TILES; ++i) sums[i] = Sum(0);
  for (uint at = 0; at < SIZE; at += K) {
    coopmat<float16_t, gl_ScopeSubgroup, K, N, gl_MatrixUseB> across[TILES];
    [[unroll]] for (uint x = 0; x < TILES; ++x) coopMatLoad(across[x], b, at * SIZE + column + x * N, SIZE, by_rows);
    [[unroll]] for (uint y = 0; y < TILES; ++y) {
      coopmat<float16_t, gl_ScopeSubgroup, M, K, gl_MatrixUseA> down;
      coopMatLoad(down, a, (row + y * M) * SIZE + at, SIZE, by_rows);
      [[unroll]] for (uint x = 0; x < TILES; ++x) sums[y * TILES + x] = coopMatMulAdd(down, across[x], sums[y * TILES + x]);
    }
  }
  [[unroll]] for (uint i = 0; i < TILES * TILES; ++i) {
    coopMatStore(sums[i], c, (row + i / TILES * M) * SIZE + column + i % TILES * N, SIZE, by_rows);
  }
})";

Precompiled peer_matmul(const example::tuned_matmul::Form& form, uint32_t size, uint32_t subgroup_size) {
  std::ostringstream source;
  source << "#version 460\n#define M " << form.m << "\n#define N " << form.n << "\n#define K " << form.k
         << "\n#define TILES " << form.tiles << "\n#define SUBGROUPS " << form.subgroups << "\n#define SUBGROUP_SIZE "
         << subgroup_size << "\n#define SIZE " << size << tuned_matmul_glsl;
  return Precompiled(peer_compile(source.str(), true));
}

const Benchmark tuned_matmul("tuned-matmul", [] {
  using namespace example::tuned_matmul;
  const Device gpu;
  const uint32_t size = gpu.info().kind == DeviceKind::cpu ? 256 : 4096;
  // Small whole numbers, so that every order of summing gives the same bits.
  std::vector<half> as(size_t{size} * size), bs(as.size());
  std::mt19937 random(1);
  for (auto* values : {&as, &bs})
    std::ranges::generate(*values, [&] { return half(static_cast<int>(random() % 7) - 3); });
  const Buffer a(gpu, as), b(gpu, bs);
  Buffer<float> c(gpu, as.size()), peer_c(gpu, as.size());
  const auto is_right = [&] {
    float corner = 0;
    for (size_t i = 0; i < size; ++i) corner += as[as.size() - size + i] * bs[i * size + size - 1];
    return c.slice(as.size() - 1, 1).download()[0] == corner;
  };

  // The peer has no lowered form, so those are timed only on a device without the native one.
  std::vector<Form> forms = forms_for(gpu, size);
  const bool is_native = gpu.target().features.has(Feature::cooperative_matrix) && forms[0].lowering == Lowering::never;
  std::erase_if(forms, [&](const Form& form) { return is_native != (form.lowering == Lowering::never); });
  const std::vector<Candidate> candidates = candidates_for(forms, size, a, b, c);
  const Tuned tuned = tune(gpu, "", candidates, {.check = is_right, .progress = {}, .file = ""});
  const Form& best = forms[tuned.index];
  const double teraflops = 2e-12 * size * size * size;
  std::printf("| Half matmul of %u cubed, tuned to %s: %.3g TFLOP/s\n", size, best.name().c_str(),
              teraflops / tuned.seconds);

  Stream ours(gpu), peer(gpu);
  candidates[tuned.index].record(ours);
  ours.submit();
  if (is_native) {
    peer.run(peer_matmul(best, size, gpu.target().subgroup_size), best.grid(size), {{0, a}, {1, b}, {2, peer_c}});
    const Measured seconds = on_device_in_turns(ours, peer);
    if (c.download() != peer_c.download()) throw Error("the peer's product differs from ours");
    report("  beside glslc -O" + rates(teraflops, seconds, "TFLOP/s"), seconds, at_most(1.02));  // 2% is noise
  }
  std::vector<float> theirs(as.size());
  if (const auto cublas = gpu.info().vendor == "NVIDIA" ? cublas_product(size, as, bs, theirs) : std::nullopt) {
    if (c.download() != theirs) throw Error("cuBLAS's product differs from ours");
    const Measured seconds{tuned.seconds, *cublas};
    report("  beside cuBLAS" + rates(teraflops, seconds, "TFLOP/s"), seconds);
  }
});

}  // namespace
}  // namespace spvdsl::bench
