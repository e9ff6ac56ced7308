// From a call of the library that needs a new kernel to its first result, with the caches off, and where that time
// goes. With ON=rdna3 or another device of scripts/on nothing executes, so the driver's part is its compile time.
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "harness.hpp"
#include "spvdsl/library.hpp"

namespace spvdsl::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// A device that has compiled nothing yet, and buffers for the calls.
struct Start {
  /// The seconds until the driver was handed a module; or until the call returned, if it needed none.
  double ours(void (*record)(Start&)) {
    handed = {};
    const Clock::time_point start = Clock::now();
    record(*this);
    return std::chrono::duration<double>((handed == Clock::time_point() ? Clock::now() : handed) - start).count();
  }

  Clock::time_point handed;
  size_t bytes = 0;
  Device gpu{{.cache_folder = "", .on_module = [this](std::span<const uint32_t> words) {
                if (handed == Clock::time_point()) handed = Clock::now();
                bytes += words.size_bytes();
              }}};
  /// A GPU gets its largest tiles only for a large product.
  size_t size = gpu.info().kind == DeviceKind::cpu ? 256 : 2048;
  size_t area = size * size;
  Buffer<float> x{gpu, area}, y{gpu, area};
  Buffer<half> weights{gpu, area};
  Stream stream{gpu};
};

/// The calls are alike, but each needs a kernel of its own. The quickest counts.
void report_start(const std::string& what, std::initializer_list<void (*)(Start&)> calls) {
  double least = INFINITY, tracing = 0, passes = 0, driver = 0, bytes = 0;
  for (const auto call : calls) {
    Start first;
    double ours = 0;
    const double whole = seconds_of([&] {
      ours = first.ours(call);
      first.stream.submit().wait();
    });
    if (whole >= least) continue;
    // Another device needs the passes once, and whatever each call repeats.
    Start second;
    const double with_passes = second.ours(call);
    passes = with_passes - second.ours(call);
    least = whole;
    tracing = ours - passes;
    driver = whole - ours;
    bytes = static_cast<double>(first.bytes);
  }
  report(what + ": tracing; all of it", {tracing, least});
  report("  our passes", {passes, least});
  report("  the driver", {driver, least});
  report("  bytes of SPIR-V", {bytes, bytes}, {}, Unit::count);
}

/// The lambda captures nothing, so its kernel is kept between calls.
template <int Scale>
void record_product(Start& on) {
  const auto epilogue = [](UInt, UInt column, Float sum, Span<const float> bias) {
    return silu(sum + bias[column]) * Scale;
  };
  const MatrixSize square{on.size, on.size};
  matmul(on.stream, Matrix(on.x, square), transposed(Matrix(on.weights, square)), Matrix(on.y, square), epilogue, on.x);
}

template <uint32_t KvHeads>
void record_attention(Start& on) {
  attention(on.stream, on.x, on.weights, on.weights, on.y,
            {.heads = 4 * KvHeads, .kv_heads = KvHeads, .head_size = 64, .causal = true});
}

const Benchmark library_start("first-library", [] {
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  report_start("A product with a new epilogue", {record_product<2>, record_product<3>, record_product<4>});
  report_start("Causal attention of a new shape", {record_attention<2>, record_attention<4>, record_attention<8>});
});

}  // namespace
}  // namespace spvdsl::bench
