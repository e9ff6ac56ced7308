// What a GPU's compiler makes of the library's kernels. Nothing is run, so ON=rdna2 or another device of scripts/on
// will do.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <initializer_list>

#include "harness.hpp"
#include "spvdsl/library.hpp"

namespace spvdsl::bench {
namespace {

struct Counts {
  double instructions = 0, spills = 0;
};

/// Sums over the modules that a call gives the driver for the first time.
class Counter {
 public:
  const Device& gpu() const { return gpu_; }

  Counts of(const std::function<void(Stream&)>& record) {
    modules_.clear();
    Stream stream(gpu_);
    record(stream);
    Counts counts;
    for (const std::vector<uint32_t>& words : modules_) {
      for (const PipelineStatistic& each : judge_.prepare(Precompiled(words)).statistics) {
        const auto is_among = [&](std::initializer_list<const char*> names) {
          return std::ranges::count(names, each.name) != 0;
        };
        if (is_among({"Instructions", "Instruction Count"})) counts.instructions += each.value;
        if (is_among({"Scratch size", "Spilled VGPRs", "Scratch", "STP Count"})) counts.spills += each.value;
      }
    }
    return counts;
  }

 private:
  std::vector<std::vector<uint32_t>> modules_;
  Device gpu_{
      {.on_module = [this](std::span<const uint32_t> words) { modules_.emplace_back(words.begin(), words.end()); }}};
  Device judge_;
};

/// The default kernel for a large float product, less the same with a depth of 0, which leaves out only the loop. The
/// loops within that are unrolled or run once, so the difference is what one step runs.
void report_product_loop(Counter& counter) {
  using namespace detail::library;
  constexpr uint32_t size = 2048;
  Buffer<float> x(counter.gpu(), size * size), y(counter.gpu(), size * size);
  const Matrix square(x, {size, size});
  const MatmulPlan plan = matmul_plans(counter.gpu(), square, square, square).front();
  const auto instructions = [&](bool has_loop) {
    const Kernel kernel({.workgroup = {plan.invocations}}, [&](UInt n, UInt k, Span<const float> a, Span<float> c) {
      const Reader<Float> left(a, {1, 4}, 0, n, n, k, true), right(a, {0, 4}, 0, n, n, k, true);
      const auto store = [&](const UInt& row, const UInt& column, const Float& sum) { c[row * n + column] = sum; };
      multiply<half>(plan, Product<Float>{left, right, n, n, has_loop ? k : UInt(0), store});
    });
    return counter.of([&](Stream& stream) { stream.run(kernel, {.checked = false}, Groups(1), size, size, x, y); })
        .instructions;
  };
  report("Instructions in a step of a float product; its multiply-adds",
         {instructions(true) - instructions(false), double(plan.rows * plan.columns * plan.depth)}, at_most(1.5),
         Unit::count);
}

template <class A, class B, class C = float>
void record_products(Stream& stream, bool round_to_half = false) {
  constexpr size_t size = 2048;
  const Device gpu = stream.device();
  for (const size_t m : {size_t{1}, size_t{64}, size}) {
    const Matrix a(Buffer<A>(gpu, m * size), {m, size});
    const Matrix b(Buffer<B>(gpu, size * size / block_size<B>), {size, size});
    matmul(stream, a, transposed(b), Matrix(Buffer<C>(gpu, m * size), {m, size}), {.round_to_half = round_to_half});
  }
}

const Benchmark library_counts("library-counts", [] {
  Counter counter;
  const Device& gpu = counter.gpu();
  Buffer<float> x(gpu, 1 << 18), y(gpu, x.size()), one(gpu, 1);
  Buffer<uint32_t> words(gpu, x.size()), count(gpu, 1);
  const Buffer<half> cache(gpu, x.size());
  if (counter.of([&](Stream& stream) { stream.run(Kernel({}, [](Span<float> v) { v[0] = 1; }), Groups(1), x); })
          .instructions == 0) {
    std::puts("| not measured: this driver counts no instructions. ON=rdna2 gives one that does");
    return;
  }
  report_product_loop(counter);
  const auto row = [&](const std::string& what, const std::function<void(Stream&)>& record) {
    const Counts counts = counter.of(record);
    report("Spills in " + what + "; instructions", {counts.spills, counts.instructions}, at_most(0), Unit::count);
  };
  row("reduce, scan, copy_if and histogram", [&](Stream& stream) {
    reduce(stream, x, one);
    inclusive_scan(stream, x, y);
    copy_if(stream, x, y, count, [](const Float& v) { return v > 0; });
    histogram(stream, words, count);
  });
  row("sort_by_key", [&](Stream& stream) { sort_by_key(stream, x, words); });
  row("quantize, softmax and the norms", [&](Stream& stream) {
    quantize(stream, x, Buffer<q4_0>(gpu, x.size() / 32));
    quantize(stream, x, Buffer<mxfp4>(gpu, x.size() / 32));
    softmax(stream, x, y, 4096);
    rms_norm(stream, x, x.slice(0, 4096), y);
    layer_norm(stream, x, x.slice(0, 4096), x.slice(0, 4096), y);
  });
  row("attention", [&](Stream& stream) {
    for (const uint32_t head_size : {64, 128}) {
      for (const size_t values : {size_t{8} * head_size, x.size()}) {
        attention(stream, x.slice(0, values), cache, cache, y.slice(0, values),
                  {.heads = 8, .kv_heads = 2, .head_size = head_size, .causal = true});
      }
    }
  });
  row("attention in halves", [&](Stream& stream) {
    for (const uint32_t head_size : {64, 128}) {
      attention(stream, x, cache, cache, y,
                {.heads = 8, .head_size = head_size, .causal = true, .round_to_half = true});
    }
  });
  row("float products", [](Stream& stream) { record_products<float, float>(stream); });
  row("a product with an epilogue", [&](Stream& stream) {
    const Matrix a(Buffer<float>(gpu, 2048 * 2048), {2048, 2048}), c(Buffer<float>(gpu, 2048 * 2048), {2048, 2048});
    const auto epilogue = [](UInt, UInt column, Float sum, Span<const float> bias) { return silu(sum + bias[column]); };
    matmul(stream, a, transposed(a), c, epilogue, x);
  });
  row("half products", [](Stream& stream) { record_products<half, half>(stream); });
  row("int8 products", [](Stream& stream) { record_products<int8_t, int8_t, int32_t>(stream); });
  row("Q4_0 products", [](Stream& stream) { record_products<float, q4_0>(stream, true); });
  row("Q6_K products", [](Stream& stream) { record_products<float, q6_k>(stream); });
});

}  // namespace
}  // namespace spvdsl::bench
