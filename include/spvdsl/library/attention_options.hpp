#pragma once

#include <cstdint>
#include <optional>

namespace spvdsl {

/// What attention() takes after its buffers.
struct AttentionOptions {
  uint32_t heads = 1;
  /// The heads of the keys and values, each serving heads / kv_heads neighbouring heads; 0 for as many as `heads`.
  uint32_t kv_heads = 0;
  /// The features of one head, up to 1,024.
  uint32_t head_size = 0;
  /// The queries are those of the last positions, and each sees no later position than its own.
  bool causal = false;
  /// What scores are multiplied by; by default 1 / sqrt(head_size).
  std::optional<float> scale{};
  /// Lets the queries, keys, values and weights be rounded to halves, so that many queries can use a GPU's cooperative
  /// matrices. They must then be within a half's range.
  bool round_to_half = false;
  /// The queries and heads that a workgroup takes, from 1 to 16, and the workgroups that share their keys, from 1 to
  /// 64. They change only the speed and the rounding; 0 leaves them to the library. Either rules out cooperative
  /// matrices.
  uint32_t rows = 0, splits = 0;
};

}  // namespace spvdsl
