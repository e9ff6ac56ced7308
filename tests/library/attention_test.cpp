#include "spvdsl/library/attention.hpp"

#include <numeric>

#include "fixtures.hpp"
#include "spvdsl/library/dequantize.hpp"
#include "spvdsl/library/norms.hpp"
#include "spvdsl/library/quantize.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<double> attend_on_host(const AttentionOptions& options, size_t length, const std::vector<float>& q,
                                   const std::vector<float>& k, const std::vector<float>& v) {
  const size_t size = options.head_size, rows = q.size() / size, queries = rows / options.heads;
  std::vector<double> out(q.size());
  for (size_t row = 0; row < rows; ++row) {
    const size_t kv_head = row % options.heads / (options.heads / options.kv_heads);
    const size_t end = options.causal ? length - queries + row / options.heads + 1 : length;
    double total = 0;
    for (size_t key = 0; key < end; ++key) {
      const size_t at = (key * options.kv_heads + kv_head) * size;
      const double score = std::inner_product(&q[row * size], &q[row * size] + size, &k[at], 0.0);
      const double weight = std::exp(score * options.scale.value_or(1 / std::sqrt(size)));
      total += weight;
      for (size_t i = 0; i < size; ++i) out[row * size + i] += weight * v[at + i];
    }
    for (size_t i = 0; i < size && end > 0; ++i) out[row * size + i] /= total;
  }
  return out;
}

/// The cache has five more positions than any length, and they hold NaN where its type can.
template <class KV>
void check_attention(const Device& gpu, const AttentionOptions& options, size_t queries,
                     std::vector<uint32_t> lengths) {
  const size_t position = options.kv_heads * options.head_size, used = lengths.back() * position;
  const auto make_cache = [&](uint32_t seed, std::vector<float>& values) {
    values = random_reals(used + 5 * position, seed, 3);
    std::vector<KV> elements;
    if constexpr (BlockFormat<KV>) {
      elements = quantize<KV>(values);
      values = dequantize(elements);
    } else {
      for (size_t i = 0; i < values.size(); ++i) values[i] = elements.emplace_back(i < used ? values[i] : NAN);
    }
    return Buffer(gpu, elements);
  };
  std::vector<float> k, v;
  const Buffer keys = make_cache(1, k), values = make_cache(2, v);
  const std::vector<float> q = random_reals(queries * options.heads * options.head_size, 3, 3);
  Buffer<float> out(gpu, q.size());
  Buffer<uint32_t> length(gpu, 1);
  Stream stream(gpu);
  attention(stream, Buffer(gpu, q), keys, values, out, options, length);
  for (const uint32_t each : lengths) {
    CAPTURE(options.head_size, each);
    length.fill(each);
    stream.submit();
    CHECK(largest_difference(out.download(), attend_on_host(options, each, q, k, v)) <
          (options.round_to_half ? 0.01 : 1e-4));
  }
}

}  // namespace

TEST_CASE("attention agrees with the host as its cache grows", "[slow]") {
  const Device gpu = each_kind_of_device();
  check_attention<half>(gpu, {.heads = 6, .kv_heads = 2, .head_size = 16, .causal = true, .rows = 4}, 7, {7, 8, 150});
  check_attention<float>(gpu, {.heads = 2, .kv_heads = 2, .head_size = 13, .scale = 0.5F, .splits = 3}, 1, {0, 1, 201});
  check_attention<q8_0>(gpu, {.heads = 2, .kv_heads = 1, .head_size = 32, .causal = true}, 1, {1, 70});
}

TEST_CASE("attention for many queries uses cooperative matrices where it may round to halves", "[slow]") {
  bool has_matrices = false;
  const Device gpu = make_device({.on_module =
                                      [&](std::span<const uint32_t> words) {
                                        has_matrices |= disassemble(words).find("MatrixMulAdd") != std::string::npos;
                                      },
                                  .as_kind = DeviceKind::discrete});
  check_attention<half>(gpu, {.heads = 6, .kv_heads = 2, .head_size = 16, .causal = true, .round_to_half = true}, 25,
                        {25, 26, 150});
  CHECK(has_matrices == gpu.target().features.has(Feature::cooperative_matrix));
}

TEST_CASE("a NaN or an infinity reaches only the queries that see it", "[slow]") {
  const bool cooperates = GENERATE(false, true);
  const Device gpu = make_device({.as_kind = cooperates ? DeviceKind::discrete : DeviceKind::cpu});
  const AttentionOptions options{.heads = 6,
                                 .kv_heads = 2,
                                 .head_size = 16,
                                 .causal = true,
                                 .round_to_half = cooperates,
                                 .rows = cooperates ? 0U : 4U};
  const size_t queries = 25, length = 40;
  const std::vector<float> q = random_reals(queries * 6 * 16, 1);
  std::vector<float> k = random_reals(length * 32, 2), v = random_reals(length * 32, 3);
  v[17 * 32 + 3] = NAN;
  v[33 * 32 + 20] = INFINITY;
  v[39 * 32 + 9] = -INFINITY;
  k[39 * 32 + 16] = NAN;
  Buffer<float> out(gpu, q.size());
  run_now(gpu,
          [&](Stream& stream) { attention(stream, Buffer(gpu, q), Buffer(gpu, k), Buffer(gpu, v), out, options); });
  const std::vector<float> got = out.download();
  const std::vector<double> wanted = attend_on_host(options, length, q, k, v);
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(wanted[i]) ? std::isnan(got[i]) : got[i] == wanted[i] || std::abs(got[i] - wanted[i]) < 0.01)
      continue;
    FAIL("feature " << i % 96 << " of query " << i / 96 << " is " << got[i] << ", not " << wanted[i]);
  }
  CHECK(std::isfinite(got[96 + 3]));
}

TEST_CASE("attention refuses sizes that disagree") {
  Buffer<float> q(device(), 48), k(device(), 16), out(device(), 48);
  Stream stream(device());
  const auto attend = [&](const AttentionOptions& options, size_t length) {
    attention(stream, q, k, k, out, options, length);
  };
  CHECK_THROWS_WITH(attend({.heads = 2}, 1), ContainsSubstring("head_size"));
  CHECK_THROWS_WITH(attend({.heads = 3, .kv_heads = 2, .head_size = 8}, 1), ContainsSubstring("multiple of kv_heads"));
  CHECK_THROWS_WITH(attend({.heads = 3, .head_size = 8}, 1), ContainsSubstring("the keys have 16 values"));
  CHECK_THROWS_WITH(attend({.head_size = 8}, 3), "attention: the length is 3, and must be from 0 to 2");
  CHECK_THROWS_WITH(attend({.head_size = 8, .causal = true}, 2), ContainsSubstring("more queries than keys"));
}

TEST_CASE("softmax gives zeros for masked values, even in a whole row, and works in place on any slice") {
  const half masked(-INFINITY), seven(7.0F);
  Buffer x(device(), std::vector{seven, masked, masked, seven, masked, seven});
  run_now(device(), [&](Stream& stream) { softmax(stream, x.slice(1, 4), x.slice(1, 4), 2); });
  CHECK(largest_difference(x.download(), {7, 0, 0, 1, 0, 7}) < 1e-3);
}

TEST_CASE("softmax and the norms agree with the host, far from zero and in place", "[slow]") {
  const Device gpu = each_kind_of_device();
  for (const size_t length : {3, 600}) {
    CAPTURE(length);
    std::vector<float> x = random_reals(5 * length, 4, 8);
    for (size_t i = 0; i < length; ++i) x[i] += 1000;
    const std::vector<half> weights = random_reals<half>(length, 5), biases = random_reals<half>(length, 6);
    std::vector<double> shares, by_rms, by_layer;
    for (auto row = x.begin(); row != x.end(); row += length) {
      const auto sum = [&](auto term) { return std::transform_reduce(row, row + length, 0.0, std::plus(), term); };
      const auto count = static_cast<double>(length);
      const double total = sum([](double v) { return std::exp(v / 2); }), mean = sum(std::identity()) / count;
      const double square = sum([](double v) { return v * v; }) / count;
      for (size_t i = 0; i < length; ++i) {
        shares.push_back(std::exp(row[i] / 2.0) / total);
        by_rms.push_back(row[i] / std::sqrt(square + 0.25) * weights[i]);
        by_layer.push_back((row[i] - mean) / std::sqrt(square - mean * mean + 1e-5) * weights[i] + biases[i]);
      }
    }
    Buffer in_place(gpu, x);
    Buffer<half> rms(gpu, x.size());
    Buffer<float> layer(gpu, x.size());
    run_now(gpu, [&](Stream& stream) {
      rms_norm(stream, in_place, Buffer(gpu, weights), rms, 0.25F);
      layer_norm(stream, in_place, Buffer(gpu, weights), Buffer(gpu, biases), layer);
      softmax(stream, in_place, in_place, length, 0.5F);
      CHECK_THROWS_WITH(softmax(stream, layer, layer, 7), ContainsSubstring("not whole rows of 7"));
    });
    CHECK(largest_difference(in_place.download(), shares) < 1e-6);
    CHECK(largest_difference(rms.download(), by_rms) < 2e-3);
    CHECK(largest_difference(layer.download(), by_layer) < 2e-4);
  }
}
