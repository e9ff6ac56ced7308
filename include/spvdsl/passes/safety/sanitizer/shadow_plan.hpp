// The buffer in which a sanitized kernel keeps its records. The host fills in the start, and the rest begins as zeros:
//
//   header    the words of Header
//   buffers   for each of `buffers`: where its cells start, and its size in bytes
//   regions   for each buffer that addresses may reach, in their order: the words of Region
//   ledger    when each invocation last released its accesses
//   slots     one for each workgroup that is running, with the cells of its shared memory
//   cells     who last read and wrote each granule of a buffer
//
// Positions are in words. Memory whose cells start at 0 has none.
#pragma once

#include <cstdint>
#include <vector>

namespace spvdsl::detail {

struct ShadowPlan {
  enum Header : uint32_t {
    clock,
    slots_start,
    slot_count,
    ledger_start,
    ledger_mask,
    regions_start,
    region_count,
    buffers_start,
  };
  enum Region : uint32_t { start_low, start_high, end_low, end_high, cells_start, region_words };
  static constexpr uint32_t buffer_words = 2;
  /// Offsets into memory that has cells stay below this, so that sums of them cannot wrap.
  static constexpr uint32_t most_bytes = 1U << 31U;

  /// A cell of `words` words stands for each `granule` bytes.
  struct Cells {
    uint32_t granule = 0;
    uint32_t words = 0;
  };

  struct Buffer {
    uint32_t set, binding, element;
    Cells cells;
    bool is_written;
  };

  /// In set 0.
  uint32_t binding = 0;
  std::vector<Buffer> buffers{};
  /// All buffers have cells of one form, `joint_cells`, so that two which overlap can share them.
  bool is_joint = false;
  Cells joint_cells{};
  bool follows_addresses = false;
  bool writes_by_address = false;
  uint32_t workgroup_size = 1;
  uint64_t shared_bytes = 0;
  /// Each is 0 if the kernel needs none.
  uint64_t slot_words = 0;
  uint32_t ledger_entry_words = 0;
};

}  // namespace spvdsl::detail
