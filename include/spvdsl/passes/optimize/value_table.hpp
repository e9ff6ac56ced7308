// The instructions that are visible at a point of a walk, found by what they compute.
#pragma once

#include <bit>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::passes {

class ValueTable {
 public:
  explicit ValueTable(const ir::Module& module)
      : module_(module), latest_(std::bit_ceil(module.value_count() / 2 + 1)) {
    entries_.reserve(256);
    entries_.push_back({});
  }

  /// An earlier instruction with the same opcode, type, marks and operands. If there is none, adds this one.
  ir::Value find_or_add(ir::Value id) {
    uint32_t hash = ir::mix_hash(module_[id].code, module_.type_id(id).index);
    for (const ir::Operand each : module_.operands(id)) hash = ir::mix_hash(hash, each.word);
    uint32_t& latest = latest_for(hash);
    for (uint32_t i = latest; i != 0; i = entries_[i].previous) {
      if (entries_[i].hash == hash && are_equal(entries_[i].id, id)) return entries_[i].id;
    }
    entries_.push_back({id, hash, std::exchange(latest, static_cast<uint32_t>(entries_.size()))});
    return {};
  }

  size_t size() const { return entries_.size(); }
  /// Forgets what was added since the table had this size.
  void shrink_to(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) latest_for(entries_.back().hash) = entries_.back().previous;
  }

 private:
  struct Entry {
    ir::Value id;
    uint32_t hash = 0, previous = 0;
  };

  uint32_t& latest_for(uint32_t hash) { return latest_[hash & (latest_.size() - 1)]; }

  bool are_equal(ir::Value first, ir::Value second) const {
    const ir::Instruction a = module_[first];
    const ir::Instruction b = module_[second];
    if (a.code != b.code || a.type != b.type || a.marks != b.marks || a.operands.size != b.operands.size) return false;
    for (uint32_t i = 0; i < a.operands.size; ++i) {
      if (module_.operands(first)[i] != module_.operands(second)[i]) return false;
    }
    return true;
  }

  const ir::Module& module_;
  /// By hash: the latest entry, which leads to the earlier ones.
  ir::Pool<uint32_t> latest_;
  ir::Pool<Entry> entries_;
};

}  // namespace spvdsl::detail::passes
