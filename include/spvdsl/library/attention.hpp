// Flash attention, with grouped heads, a causal mask and a cache of keys and values.
#pragma once

#include "spvdsl/library/attention_options.hpp"
#include "spvdsl/library/internal/attention.hpp"

namespace spvdsl {

/// softmax(scale * q * transposed(k)) * v for each head, over the first `length` positions of k and v. The length is a
/// number, a Changing<uint32_t>, or a Buffer<uint32_t> that holds one. Each buffer lies by position, then head, then
/// feature. k and v may hold blocks. With no positions the output is zeros.
template <class Q, class KV, detail::library::Output Out, detail::library::CountLike Length>
void attention(Stream& stream, const Buffer<Q>& q, const Buffer<KV>& k, const Buffer<KV>& v, Out&& out,
               const AttentionOptions& options, const Length& length) {
  detail::library::run_attention(stream, q, k, v, out, options, length);
}

/// Over all the positions of k and v.
template <class Q, class KV, detail::library::Output Out>
void attention(Stream& stream, const Buffer<Q>& q, const Buffer<KV>& k, const Buffer<KV>& v, Out&& out,
               const AttentionOptions& options) {
  const auto sizes =
      detail::library::attention_sizes(stream.device(), options, block_size<KV>, q.size(), k.size() * block_size<KV>);
  attention(stream, q, k, v, out, options, sizes.capacity);
}

}  // namespace spvdsl
