// The digests are of what ggml 0.12's reference functions give for the same inputs.
#include "fixtures.hpp"
#include "random_blocks.hpp"
#include "spvdsl/library/dequantize.hpp"
#include "spvdsl/library/quantize.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// FNV-1a.
template <class T>
uint64_t digest(const std::vector<T>& values) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(std::span(values))) hash = (hash ^ uint8_t(byte)) * 0x100000001b3;
  return hash;
}

template <class Block>
void check_decoding(uint64_t expected_digest) {
  const std::vector<Block> blocks = random_blocks<Block>(40);
  std::vector<float> values = dequantize(blocks);
  for (float& value : values) value += 0.0F;  // makes each zero positive
  CHECK(digest(values) == expected_digest);

  const Kernel decode({.workgroup = {32}}, [](Span<const Block> from, Span<float> singly, Span<float> by_eights) {
    const UInt i = global_id().x;
    singly[i] = dequantize(from, i);
    by_eights[i] = dequantize<8>(from, i / 8)[i % 8];
  });
  Buffer<float> singly(device(), values.size()), by_eights(device(), values.size());
  device().run(decode, Threads(values.size()), Buffer(device(), blocks), singly, by_eights);
  CHECK(first_difference(singly.download(), values) == -1);
  CHECK(first_difference(by_eights.download(), values) == -1);
}

/// `step` is the largest distance between two codes' values, as a share of the block's peak.
template <class Block>
void check_encoding(uint64_t expected_digest, float step) {
  std::mt19937 random(2);
  std::vector<float> x(32 * 200);
  for (size_t i = 32; i < x.size(); ++i) x[i] = std::ldexp(float(int(random() >> 20) - 2048), int(i / 32 % 20) - 24);
  const std::vector<Block> on_host = quantize<Block>(x);
  CHECK(digest(on_host) == expected_digest);

  // A device divides and rounds to half in its own way, so a value on the edge between two codes may take the other.
  Buffer<Block> blocks(device(), on_host.size());
  run_now(device(), [&](Stream& stream) { quantize(stream, Buffer(device(), x), blocks); });
  const std::vector<float> got = dequantize(blocks.download()), expected = dequantize(on_host);
  size_t other_codes = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const float peak = std::ldexp(2048.0F, int(i / 32 % 20) - 24), difference = std::abs(got[i] - expected[i]);
    if (peak < 0.01F) continue;  // the scale is a subnormal half, which a device may flush
    if (difference > peak * step * 1.2F) FAIL("value " << i << " is " << got[i] << ", not " << expected[i]);
    other_codes += difference > peak / 512;
  }
  CHECK(other_codes < 20);
}

}  // namespace

TEST_CASE("blocks decode as in ggml, on the host and on the device") {
  check_decoding<q4_0>(0x3c627e7f5140bae7);
  check_decoding<q8_0>(0xad85c9c05fb519fe);
  check_decoding<q4_k>(0xccab7c62396e1d9b);
  check_decoding<q6_k>(0x20cc12aa1a175550);
  check_decoding<mxfp4>(0x3f546894e5d247f8);
}

TEST_CASE("floats are quantised as in ggml", "[slow]") {
  check_encoding<q4_0>(0x83ae7ab2ab0e4cab, 1 / 8.0F);
  check_encoding<q8_0>(0x78581d05e13a0ab1, 1 / 127.0F);
  check_encoding<mxfp4>(0x042eec7b02e606a7, 1 / 2.0F);
}

TEST_CASE("what a block cannot hold is refused") {
  std::vector<float> x(64);
  x[40] = GENERATE(NAN, 1e6F);
  CHECK_THROWS_WITH(quantize<q4_0>(x), ContainsSubstring("cannot hold value 40"));
  CHECK_THROWS_WITH(quantize<q4_0>(std::span(x).first(33)), ContainsSubstring("whole blocks"));
  Buffer<q4_0> blocks(device(), 2);
  CHECK_THROWS_WITH(run_now(device(), [&](Stream& stream) { quantize(stream, Buffer(device(), x), blocks); }),
                    ContainsSubstring("block 1 has a value"));
}

TEST_CASE("a cooperative matrix loads from blocks") {
  const Kernel load({.subgroups = 1}, [](Span<const q8_0> blocks, Span<float> out) {
    const auto layout = TensorLayout<2>().block_size({1, 32}).dimensions({16, 64});
    Accumulator<float, 16, 16> tile;
    tile.load(blocks, 0, layout.slice({0, 40}, {16, 16}), Decoder<float>(), Decoder<float, 4>());
    tile.store(out, 0, 16);
  });
  const std::vector<q8_0> blocks = random_blocks<q8_0>(32);
  const std::vector<float> all = dequantize(blocks);
  std::vector<float> expected;
  for (size_t i = 0; i < 256; ++i) expected.push_back(all[i / 16 * 64 + 40 + i % 16]);
  Buffer<float> out(device(), 256);
  device().run(load, Groups(1), Buffer(device(), blocks), out);
  CHECK(first_difference(out.download(), expected) == -1);
}
