// The library's products, attention and norms, beside ggml's Vulkan back end on the same device. Each side records,
// submits and waits in every turn, and their results are compared. A CPU runs smaller sizes.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "ggml_graph.hpp"
#include "race.hpp"
#include "spvdsl/library/attention.hpp"
#include "spvdsl/library/matmul.hpp"
#include "spvdsl/library/norms.hpp"
#include "spvdsl/library/quantize.hpp"

namespace spvdsl::bench {
namespace {

/// ggml rounds to halves and bytes along the way, so only the whole is compared, and loosely.
void require_agreement(const std::vector<float>& ours, const std::vector<float>& theirs) {
  double error = 0, size = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    error += std::pow(ours[i] - theirs.at(i), 2);
    size += std::pow(ours[i], 2);
  }
  if (!(error < 1e-3 * size)) throw Error("our result is not ggml's");
}

template <class Weight>
std::vector<Weight> random_weights(size_t count) {
  if constexpr (BlockFormat<Weight>) {
    return quantize<Weight>(random_reals<float>(count));
  } else {
    return random_reals<Weight>(count);
  }
}

class BesideGgml {
 public:
  bool is_cpu() const { return gpu_.info().kind == DeviceKind::cpu; }

  /// `m` rows of floats times `n` rows of weights, each `k` long.
  template <class Weight>
  Measured product(size_t m, size_t n, size_t k, bool with_bias_and_silu = false) const {
    const auto weights = random_weights<Weight>(n * k);
    const auto x = random_reals<float>(m * k), bias = random_reals<float>(n);
    GgmlGraph graph(ggml_.get());
    const auto rows = static_cast<int64_t>(n), depth = static_cast<int64_t>(k);
    ggml_tensor* y = ggml_mul_mat(
        graph.context(), graph.input(BlockFormat<Weight> ? GGML_TYPE_Q4_0 : GGML_TYPE_F16, {depth, rows}, weights),
        graph.input(GGML_TYPE_F32, {depth, static_cast<int64_t>(m)}, x));
    if (with_bias_and_silu) {
      y = ggml_silu(graph.context(), ggml_add(graph.context(), y, graph.input(GGML_TYPE_F32, {rows}, bias)));
    }
    graph.finish(y);

    Buffer<float> out(gpu_, m * n);
    const Buffer added(gpu_, bias);
    const Matrix a(Buffer(gpu_, x), {m, k}), c(out, {m, n});
    const Matrix b = transposed(Matrix(Buffer(gpu_, weights), {n, k}));
    // ggml rounds to halves too.
    const MatmulOptions options{.round_to_half = true};
    return race(graph, out, [&](Stream& stream) {
      if (!with_bias_and_silu) return matmul(stream, a, b, c, options);
      const auto epilogue = [](UInt, UInt column, Float sum, Span<const float> by) { return silu(sum + by[column]); };
      matmul(stream, a, b, c, options, epilogue, added);
    });
  }

  Measured attend(int64_t queries, int64_t length) const {
    constexpr int64_t heads = 16, kv_heads = 4, size = 64;
    const auto q = random_reals<float>(queries * heads * size, 2);
    const auto k = random_reals<half>(length * kv_heads * size, 2), v = random_reals<half>(k.size());
    std::vector<half> mask(queries * length);
    for (int64_t i = 0; i < queries * length; ++i) {
      if (i % length > length - queries + i / length) mask[i] = half(-INFINITY);
    }
    GgmlGraph graph(ggml_.get());
    const auto by_head = [&](ggml_tensor* tensor) { return ggml_permute(graph.context(), tensor, 0, 2, 1, 3); };
    ggml_tensor* y =
        ggml_flash_attn_ext(graph.context(), by_head(graph.input(GGML_TYPE_F32, {size, heads, queries}, q)),
                            by_head(graph.input(GGML_TYPE_F16, {size, kv_heads, length}, k)),
                            by_head(graph.input(GGML_TYPE_F16, {size, kv_heads, length}, v)),
                            graph.input(GGML_TYPE_F16, {length, queries}, mask), 0.125F, 0, 0);
    ggml_flash_attn_ext_set_prec(y, GGML_PREC_F32);
    graph.finish(y);

    const Buffer query(gpu_, q);
    const Buffer keys(gpu_, k), values(gpu_, v);
    Buffer<float> out(gpu_, q.size());
    return race(graph, out, [&](Stream& stream) {
      attention(stream, query, keys, values, out,
                {.heads = heads, .kv_heads = kv_heads, .head_size = size, .causal = true, .round_to_half = true});
    });
  }

  Measured normalise(int64_t rows, int64_t length, bool by_softmax) const {
    const auto x = random_reals<float>(rows * length, 4), weights = random_reals<float>(length);
    GgmlGraph graph(ggml_.get());
    ggml_tensor* given = graph.input(GGML_TYPE_F32, {length, rows}, x);
    graph.finish(by_softmax ? ggml_soft_max(graph.context(), given)
                            : ggml_mul(graph.context(), ggml_rms_norm(graph.context(), given, 1e-5F),
                                       graph.input(GGML_TYPE_F32, {length}, weights)));
    const Buffer in(gpu_, x), factors(gpu_, weights);
    Buffer<float> out(gpu_, x.size());
    return race(graph, out, [&](Stream& stream) {
      by_softmax ? softmax(stream, in, out, length) : rms_norm(stream, in, factors, out);
    });
  }

 private:
  Measured race(const GgmlGraph& graph, const Buffer<float>& out, const std::function<void(Stream&)>& record) const {
    Stream stream(gpu_);
    const auto ours = [&] {
      record(stream.clear());
      stream.submit().wait();
    };
    const Measured least = in_turns(is_cpu() ? 6 : 30, ours, [&] { graph.run(); });
    require_agreement(out.download(), graph.result());
    return least;
  }

  Device gpu_;
  ggml_backend_ptr ggml_ = open_ggml(gpu_.info());
};

const Benchmark beside_ggml("ggml", [] {
  const BesideGgml both;
  const bool is_cpu = both.is_cpu();
  const int64_t tokens = is_cpu ? 128 : 512, width = is_cpu ? 512 : 4096, long_width = is_cpu ? 2048 : 8192;
  Measured product{1, 1};
  double rows = 0;
  const auto row = [&](const std::string& what, Measured measured) {
    report(what + ", beside ggml", measured, at_most(is_cpu ? 1.1 : 1));
    product = {product.ours * measured.ours, product.peer * measured.peer};
    ++rows;
  };
  row("A product with half weights", both.product<half>(tokens, width, width));
  row("A product with Q4_0 weights", both.product<q4_0>(tokens, width, width));
  row("Half weights times a vector", both.product<half>(1, long_width, long_width));
  row("Q4_0 weights times a vector", both.product<q4_0>(1, long_width, long_width));
  row("Attention for a prompt", both.attend(tokens / 2, width / 2));
  row("Attention for one token", both.attend(1, long_width));
  row("Softmax", both.normalise(tokens * 2, long_width, true));
  row("RMS norm", both.normalise(tokens * 2, long_width, false));
  report("Their geometric mean", {std::pow(product.ours, 1 / rows), std::pow(product.peer, 1 / rows)},
         at_most(is_cpu ? 0.8 : 1));
  report("A product with bias and SiLU, beside ggml's three operators", both.product<half>(tokens, width, width, true),
         at_most(is_cpu ? 0.7 : 0.9));
});

// Each side opens its device, uploads, compiles, multiplies and downloads, with the drivers' caches off.
const Benchmark cold_product("cold-product", [] {
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  // ggml keeps its pipelines until the program ends, so this row's name must sort before the other's.
  constexpr int64_t size = 256;
  const auto x = random_reals<half>(size * size);
  std::vector<float> ours, theirs;
  DeviceInfo info;
  const Measured seconds = in_turns(
      1,
      [&] {
        const Device gpu({.cache_folder = ""});
        Buffer<float> out(gpu, x.size());
        const Matrix a(Buffer(gpu, x), {size, size});
        Stream stream(gpu);
        matmul(stream, a, transposed(a), Matrix(out, {size, size}));
        stream.submit();
        ours = out.download();
        info = gpu.info();
      },
      [&] {
        const ggml_backend_ptr ggml = open_ggml(info);
        GgmlGraph graph(ggml.get());
        ggml_tensor* a = graph.input(GGML_TYPE_F16, {size, size}, x);
        graph.finish(ggml_mul_mat(graph.context(), a, a));
        graph.run();
        theirs = graph.result();
      });
  require_agreement(ours, theirs);
  report("From a cold start to the first product, beside ggml", seconds,
         info.kind == DeviceKind::cpu ? at_most(0.1) : Goal{});
});

}  // namespace
}  // namespace spvdsl::bench
