// Which matrices in optimal layouts each buffer holds.
//
// Commands note what they demand and what they change. Those notes are settled in order at each submission, so a replay
// is checked against what the buffers hold by then. A kernel's own stores are not followed: they are taken to keep the
// layout, as an optimiser that works element by element does.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl::detail::runtime {

/// A Storage has one. Context::layouts_mutex guards it.
struct HeldLayouts {
  std::vector<LaidMatrix> matrices{};
  /// All of it came from the host as plain elements, and not as zeros. So no sums can start in it.
  bool has_plain_data = false;
  /// See fix_layouts_of and trust_layouts.
  bool is_fixed = false, is_trusted = false;
};

/// A Slice that keeps nothing alive. The commands that it is noted with hold the storage.
struct MemoryRange {
  explicit MemoryRange(const Slice& slice) : storage(slice.storage.get()), offset(slice.offset), size(slice.size) {}

  const Storage* storage;
  uint64_t offset, size;
};

/// How one operation takes a matrix in its buffer.
struct MatrixUse {
  /// In a plain layout, the size does not matter.
  LaidMatrix matrix;
  /// As in "the product at net.comp:12 reads".
  std::string reader;
  bool has_known_offset = true;
  /// It adds outer products, and so may start from zeros.
  bool accumulates = false;
  /// Stands for the innermost arm of a branch that it is in; 0 for none.
  uint32_t arm = 0;
};

struct LayoutDemand {
  MemoryRange memory;
  /// What a refusal calls the buffer.
  std::string subject;
  std::vector<MatrixUse> uses;
};
using LayoutDemands = std::vector<LayoutDemand>;

struct Overwriting {
  MemoryRange memory;
  /// Their offsets count from the start of `memory`.
  std::vector<LaidMatrix> matrices;
  bool is_plain_data = false;
};
struct Filling {
  MemoryRange memory;
};
struct Copying {
  MemoryRange from, to;
};

using LayoutNote = std::variant<std::shared_ptr<const LayoutDemands>, Overwriting, Filling, Copying>;

/// `matrices` is null unless the bytes come from convert_layout.
Overwriting uploading(const Slice& to, const std::byte* bytes, const std::vector<LaidMatrix>* matrices);

/// Applies notes to copies of what the buffers hold, so that a refusal changes nothing. Hold the mutex while it lives.
class LayoutLedger {
 public:
  /// Throws at a demand that is not met.
  void apply(const LayoutNote& note);
  void commit();

 private:
  const HeldLayouts& held(const MemoryRange& memory) const;
  HeldLayouts& edit(const MemoryRange& memory);
  /// Memory that outer products were added to holds their matrix from then on.
  void note_sums(MemoryRange memory, LaidMatrix sums);
  void settle(const std::shared_ptr<const LayoutDemands>& demands);
  void settle(const Overwriting& note);
  void settle(const Filling& note);
  void settle(const Copying& note);

  std::vector<std::pair<const Storage*, HeldLayouts>> changed_;
};

/// Completes "argument 2 ", for memory that holds `found`, or no optimal layout, where `wanted` should be.
std::string describe_misfit(const LaidMatrix* found, const MatrixForm& wanted, const std::string& reader);

}  // namespace spvdsl::detail::runtime
