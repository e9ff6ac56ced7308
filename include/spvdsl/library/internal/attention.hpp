// Checks an attention's sizes, chooses its form and records it.
#pragma once

#include <cmath>
#include <numbers>

#include "spvdsl/library/attention_options.hpp"
#include "spvdsl/library/for_each.hpp"
#include "spvdsl/library/internal/attention_kernel.hpp"
#include "spvdsl/library/internal/cooperative_attention.hpp"
#include "spvdsl/library/internal/native_shape.hpp"

namespace spvdsl::detail::library {

struct AttentionSizes {
  AttentionForm form;
  uint32_t queries, capacity, splits;
};

/// The same attention with cooperative matrices, if the device has some that suit it and there are rows to fill them.
inline std::optional<AttentionForm> cooperative_form(const Device& device, AttentionForm form, uint32_t all_rows) {
  const auto native = native_shape(device, Component::float16, Component::float32);
  if (!native) return {};
  form.native = *native;
  form.rows = cooperating_subgroups * native->m;
  const uint32_t lanes = device.target().subgroup_size, step = (std::max)({native->n, native->k, 8U});
  // A larger head's queries and sums would not stay in registers.
  const bool suits = form.head_size <= 128 && form.head_size % step == 0 && step <= CooperativeAttention::block &&
                     lanes >= native->m && 2 * all_rows > form.rows;
  if (!suits || CooperativeAttention::shared_bytes(form) > device.info().limits.shared_bytes) return {};
  return form;
}

/// `block` is that of the cache's element type, and the last two count values.
inline AttentionSizes attention_sizes(const Device& device, const AttentionOptions& options, uint32_t block,
                                      size_t query_values, size_t key_values) {
  const Call call("attention");
  const uint32_t heads = options.heads, size = options.head_size;
  const uint32_t kv_heads = options.kv_heads != 0 ? options.kv_heads : heads;
  if (size == 0 || size > 1024) call.refuse("head_size must be from 1 to 1024");
  if (heads == 0 || heads % kv_heads != 0) call.refuse("heads must be a positive multiple of kv_heads");
  if (size % block != 0) call.refuse("a head is not whole blocks of " + std::to_string(block));
  if (options.rows > 16 || options.splits > 64) call.refuse("rows may be 16 at most, and splits 64");
  const auto positions = [&](const char* what, size_t values, uint64_t each) {
    if (call.count(values) % each == 0) return static_cast<uint32_t>(values / each);
    call.refuse(std::string(what) + " have " + std::to_string(values) + " values, and each position takes " +
                std::to_string(each));
  };
  const uint32_t queries = positions("the queries", query_values, uint64_t{heads} * size);
  const uint32_t capacity = positions("the keys", key_values, uint64_t{kv_heads} * size);

  const bool on_cpu = is_cpu(device);
  AttentionForm form{heads, kv_heads, size, options.causal, on_cpu ? cpu_width(device) : 64, 0, on_cpu ? 4U : 1U, 0};
  const uint32_t all_rows = (std::max)(queries * form.group(), 1U);
  if (options.round_to_half && !on_cpu && options.rows == 0 && options.splits == 0) {
    if (const auto cooperative = cooperative_form(device, form, all_rows)) return {*cooperative, queries, capacity, 1};
  }
  // The sums stay in registers, and the queries take 8 KiB of shared memory at most.
  const uint32_t fitting = std::clamp((on_cpu ? 128 : 32) / form.features(), 1U, (std::min)(2048 / size, 16U));
  form.rows = (std::min)(options.rows != 0 ? options.rows : std::bit_ceil(all_rows), fitting);
  const uint32_t groups = divide_up(all_rows, form.rows) * kv_heads;
  const uint32_t busy = std::clamp((std::min)((on_cpu ? 4 : 512) / groups, capacity / 128), 1U, 64U);
  const uint32_t splits = options.splits != 0 ? options.splits : busy;
  form.is_split = splits > 1;
  return {form, queries, capacity, splits};
}

inline HostCount length_of(const Call& call, Stream& /*stream*/, Scratch& /*scratch*/, size_t length, uint32_t least,
                           uint32_t most) {
  if (length >= least && length <= most) return {static_cast<uint32_t>(length)};
  call.refuse("the length is " + std::to_string(length) + ", and must be from " + std::to_string(least) + " to " +
              std::to_string(most));
}
template <LateCount Length>
DeviceCount length_of(const Call& call, Stream& stream, Scratch& scratch, const Length& length, uint32_t least,
                      uint32_t most) {
  return copy_count(call, stream, scratch, length, least, most);
}

template <class Q, class KV, class Result, class Length>
void run_attention(Stream& stream, const Buffer<Q>& q, const Buffer<KV>& k, const Buffer<KV>& v, Buffer<Result>& out,
                   const AttentionOptions& options, const Length& length) {
  static_assert(is_real<Q> && is_real<Result> && (is_real<KV> || BlockFormat<KV>),
                "spvdsl: attention takes float, half, bfloat16, e4m3 or e5m2, and blocks for its keys and values");
  const Call call("attention");
  const AttentionSizes sizes =
      attention_sizes(stream.device(), options, block_size<KV>, call.count(q), size_t{call.count(k)} * block_size<KV>);
  call.require_size("the buffer of values", v, k.size());
  call.require_size("the output", out, q.size());
  for (const auto* cache : {&k, &v}) call.require_apart(*cache, out);
  call.require_apart(q, out);
  call.require_device(stream, q, k, v, out);
  const uint32_t least = options.causal ? sizes.queries : 0;
  if (least > sizes.capacity) call.refuse("with a causal mask, there cannot be more queries than keys");

  Scratch scratch(stream);
  const AttentionForm& form = sizes.form;
  Buffer<float> partials = scratch.take<float>(
      form.is_split != 0 ? call.count(size_t{sizes.queries} * form.heads * sizes.splits * form.partial_size()) : 1);
  const auto count = length_of(call, stream, scratch, length, least, sizes.capacity);
  using Count = decltype(count);
  const auto make = [](const AttentionForm& shape) {
    const KernelOptions size = shape.cooperates() ? KernelOptions{.subgroups = cooperating_subgroups}
                                                  : KernelOptions{.workgroup = {shape.invocations}};
    return Kernel(size, [&](UInt queries, typename Count::Parameter n, Float scale, Span<const Q> query,
                            Span<const KV> keys, Span<const KV> values, Span<Result> result, Span<float> parts) {
      const AttentionRows rows(shape, queries, Count::read(n));
      if (shape.cooperates()) {
        CooperativeAttention kernel(shape, rows);
        kernel.load_queries(query);
        kernel.attend(rows.reader(keys, 8), rows.reader(values, 8), scale);
        kernel.store(result);
      } else {
        AttentionKernel kernel(shape, rows);
        kernel.load_queries(query, scale);
        kernel.attend(rows.reader(keys, shape.key_step()), rows.reader(values, shape.features() * shape.invocations));
        kernel.store(result, parts);
      }
    });
  };
  const float scale = options.scale.value_or(1 / std::sqrt(static_cast<float>(form.head_size)));
  stream.run(kernel_for(make, form), unchecked("attention"),
             Groups(divide_up(sizes.queries * form.group(), form.rows), form.kv_heads, sizes.splits), sizes.queries,
             count.argument(), scale * std::numbers::log2e_v<float>, q, k, v, out, partials);
  if (form.is_split == 0) return;
  const auto merge = [](const UInt& i, UInt head_size, UInt splits, Span<const float> parts, Span<Result> result) {
    result[i] = Var<Result>(merged(i, head_size, splits, parts));
  };
  for_each(stream, unchecked("attention merge"), out.size(), merge, form.head_size, sizes.splits, partials, out);
}

}  // namespace spvdsl::detail::library
