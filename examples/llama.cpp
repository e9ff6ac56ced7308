// Decodes tokens with a small quantised Llama. One token's work is recorded once. The position and the chosen token
// stay on the device, so the host does nothing but submit it again.
#include "llama.hpp"

#include <chrono>
#include <spvdsl/library.hpp>

using namespace spvdsl;
using namespace example::llama;

namespace {

using Weights = Matrix<const q4_0>;

/// y = weights * x, through an epilogue if there is one.
template <class... Epilogue>
void project(Stream& stream, const Weights& weights, const Buffer<float>& x, Buffer<float>& y, Epilogue&&... epilogue) {
  matmul(stream, Matrix(x, {1, x.size()}), transposed(weights), Matrix(y, {1, y.size()}), epilogue...);
}
const auto added_to = [](UInt, UInt i, Float sum, Span<const float> x) { return x[i] + sum; };
const auto gated_by = [](UInt, UInt i, Float sum, Span<const float> gate) { return silu(gate[i]) * sum; };

// `length` counts the tokens so far, and the last of them is the one being worked on.

const auto embed = [](UInt i, Span<const uint32_t> length, Span<const uint32_t> tokens, Span<const q4_0> embedding,
                      Span<float> x) { x[i] = dequantize(embedding, tokens[length[0] - 1] * width + i); };

/// Turns each pair of features of the queries and keys by the position, and appends the keys and values to the cache.
const auto rotate_and_cache = [](UInt pair, Span<const uint32_t> length, Span<vec2> qkv, Span<vec<half, 2>> keys,
                                 Span<vec<half, 2>> values) {
  UInt position = length[0] - 1, slot = position * (kv_width / 2) + pair % (kv_width / 2);
  Float angle = Float(position) * exp(Float(2 * pair % head_size) * (-std::log(rope_base) / head_size));
  Vec2 v = qkv[pair], turned(v.x * cos(angle) - v.y * sin(angle), v.x * sin(angle) + v.y * cos(angle));
  if_(2 * pair < width, [&] {
    qkv[pair] = turned;
  }).else_if(2 * pair < width + kv_width, [&] {
      keys[slot] = cast<half>(turned);
    }).else_([&] { values[slot] = cast<half>(v); });
};

/// Appends one of the eight likeliest tokens. With Gumbel noise, the best of them is a fair draw.
void sample(Span<const float> logits, Span<uint32_t> length, Span<uint32_t> tokens) {
  auto [best, token] = workgroup_top_k(logits, 8);
  UInt rank = local_id().x % 8, position = length[0];
  UInt chosen = workgroup_arg_max(best[rank] - log(-log(random_uniform(1, position, rank))), token[rank]).index;
  if_(local_id().x == 0, [&] {
    tokens[position] = chosen;
    length[0] = position + 1;
  });
}

struct Generator {
  explicit Generator(const Device& gpu)
      : stream(gpu, {.profiled = true}), length(gpu, 1), tokens(gpu, context + 1), logits(gpu, vocabulary) {
    const auto model = random_model([&](const auto& blocks, uint32_t rows,
                                        uint32_t columns) { return Weights(Buffer(gpu, blocks), {rows, columns}); },
                                    [&](const auto& values) { return Buffer(gpu, values); });
    Buffer<float> x(gpu, width), normal(gpu, width), qkv(gpu, width + 2 * kv_width), attended(gpu, width);
    Buffer<float> gate(gpu, hidden), gated(gpu, hidden);

    for_each(stream, {.name = "embed"}, width, embed, length, tokens, model.embedding.buffer(), x);
    for (const auto& layer : model.stack) {
      Buffer<half> keys(gpu, context * kv_width), values(gpu, context * kv_width);
      rms_norm(stream, x, layer.attention_norm, normal);
      project(stream, layer.qkv, normal, qkv);
      for_each(stream, {.name = "rotate"}, qkv.size() / 2, rotate_and_cache, length, qkv.as<vec2>(),
               keys.as<vec<half, 2>>(), values.as<vec<half, 2>>());
      attention(stream, qkv.slice(0, width), keys, values, attended,
                {.heads = heads, .kv_heads = kv_heads, .head_size = head_size, .causal = true}, length);
      project(stream, layer.mix, attended, x, added_to, x);

      rms_norm(stream, x, layer.feed_norm, normal);
      project(stream, layer.gate, normal, gate);
      project(stream, layer.up, normal, gated, gated_by, gate);
      project(stream, layer.down, gated, x, added_to, x);
    }
    rms_norm(stream, x, model.final_norm, normal);
    project(stream, model.unembedding, normal, logits);
    stream.run(Kernel({.workgroup = {32}}, sample), {.name = "sample"}, Groups(1), logits, length, tokens);
  }

  Stream stream;
  Buffer<uint32_t> length, tokens;
  Buffer<float> logits;
};

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    Generator generator(gpu);
    OnHost reference;
    std::vector<float> got, expected;
    generator.length.fill(1);
    for (uint32_t i = 0; i < 16; ++i) {
      generator.stream.submit();
      std::ranges::copy(generator.logits.download(), std::back_inserter(got));
      const uint32_t token = generator.tokens.download()[i];
      if (token >= vocabulary) return example::report_wrong("a token is not in the vocabulary");
      std::ranges::copy(reference.step(token), std::back_inserter(expected));
    }
    example::expect_close("logits of 16 tokens", got, expected, 0.01);
    if (gpu.info().timestamps) std::printf("%s", generator.stream.profile().summary().c_str());

    generator.length.fill(1);
    const auto start = std::chrono::steady_clock::now();
    for (uint32_t i = 0; i < context; ++i) generator.stream.submit();
    const std::vector<uint32_t> tokens = generator.tokens.download();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    for (const uint32_t token : tokens) std::printf("%u ", token);
    std::printf("\n%.0f tokens a second\n", context / taken.count());
  });
}
