// This edits SPIR-V words, and not IR, so that it serves precompiled kernels too.
//
// Aliased alone is not enough: drivers take NonWritable to mean that nothing writes the memory.
#include "spvdsl/runtime/internal/aliases.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

class AliasMarker {
 public:
  explicit AliasMarker(const std::vector<uint32_t>& words) : words_(words) {
    read_instructions(words, [&](InstructionReader each) { read(each); });
  }

  /// False if nothing needs marking.
  bool choose(const Aliases& aliases) {
    for (const auto& [id, variable] : variables_) {
      const bool is_shared = std::ranges::count(aliases.bindings, variable.binding) != 0;
      if (!is_shared && !has_mixed_views(variable.binding)) continue;
      const uint32_t type = pointees_[variable.pointer];
      if (samplers_.contains(innermost(type))) continue;
      aliased_.insert(id);
      // A device may be unable to write images that state no format, so those must stay read-only.
      if (!formatless_.contains(innermost(type))) writable_.insert(id);
      make_writable(type);
    }
    if (aliases.addresses) {
      for (const uint32_t pointer : addresses_) make_writable(pointees_[pointer]);
    }
    frees_pointers_ = aliases.addresses;
    return !aliased_.empty() || !writable_.empty() || frees_pointers_;
  }

  std::vector<uint32_t> rewrite() {
    constexpr size_t header_words = 5;
    std::vector<uint32_t> out(words_.begin(), words_.begin() + header_words);
    for (size_t at = header_words; at < words_.size(); at += words_[at] >> spv::WordCountShift) {
      const auto instruction = std::span(words_).subspan(at, words_[at] >> spv::WordCountShift);
      const uint32_t op = instruction[0] & spv::OpCodeMask;
      if (op == spv::OpMemberDecorate && is_dropped(instruction[1], instruction[3])) continue;
      if (op == spv::OpDecorate && is_dropped(instruction[1], instruction[2])) continue;
      out.insert(out.end(), instruction.begin(), instruction.end());
      if (op != spv::OpDecorate) continue;
      const uint32_t target = instruction[1];
      if (instruction[2] == spv::DecorationRestrict && frees_pointers_) out.back() = spv::DecorationAliased;
      if (instruction[2] == spv::DecorationRestrictPointer && frees_pointers_) {
        out.back() = spv::DecorationAliasedPointer;
      }
      if (instruction[2] != spv::DecorationBinding) continue;
      if (aliased_.contains(target)) out.insert(out.end(), {decorate_head, target, spv::DecorationAliased});
    }
    return out;
  }

 private:
  static constexpr uint32_t decorate_head = 3U << spv::WordCountShift | spv::OpDecorate;

  struct Variable {
    Aliases::Binding binding{};
    uint32_t pointer = 0;
  };

  void read(InstructionReader& in) {
    switch (in.op()) {
      case spv::OpDecorate: {
        const uint32_t target = in.word(), kind = in.word();
        if (kind == spv::DecorationDescriptorSet) variables_[target].binding.first = in.word();
        if (kind == spv::DecorationBinding) variables_[target].binding.second = in.word();
        if (kind == spv::DecorationNonWritable || kind == spv::DecorationRestrict) promising_.insert(target);
        if (kind == spv::DecorationNonWritable) read_only_.insert(target);
        break;
      }
      case spv::OpMemberDecorate: {
        const uint32_t target = in.word();
        in.word();
        const uint32_t kind = in.word();
        if (kind == spv::DecorationNonWritable || kind == spv::DecorationRestrict) promising_.insert(target);
        if (kind == spv::DecorationNonWritable) read_only_.insert(target);
        break;
      }
      case spv::OpTypePointer: {
        const uint32_t id = in.word();
        if (in.word() == spv::StorageClassPhysicalStorageBuffer) addresses_.push_back(id);
        pointees_[id] = in.word();
        break;
      }
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray: {
        const uint32_t id = in.word();
        if (const uint32_t element = in.word(); element != id) elements_[id] = innermost(element);
        break;
      }
      case spv::OpTypeImage: {
        const uint32_t id = in.word();
        for (int skipped = 0; skipped < 5; ++skipped) in.word();
        constexpr uint32_t with_sampler = 1;
        if (in.word() == with_sampler) samplers_.insert(id);
        if (in.word() == spv::ImageFormatUnknown) formatless_.insert(id);
        break;
      }
      case spv::OpTypeSampler:
      case spv::OpTypeSampledImage: samplers_.insert(in.word()); break;
      case spv::OpVariable: {
        const uint32_t pointer = in.word();
        if (const auto found = variables_.find(in.word()); found != variables_.end()) found->second.pointer = pointer;
        break;
      }
      default: break;
    }
  }

  uint32_t innermost(uint32_t type) const {
    const auto found = elements_.find(type);
    return found == elements_.end() ? type : found->second;
  }

  void make_writable(uint32_t type) {
    if (promising_.contains(innermost(type))) writable_.insert(innermost(type));
  }

  bool has_mixed_views(Aliases::Binding binding) {
    size_t views = 0, read_only = 0;
    for (const auto& [id, variable] : variables_) {
      if (variable.binding != binding) continue;
      ++views;
      if (read_only_.contains(id) || read_only_.contains(innermost(pointees_[variable.pointer]))) ++read_only;
    }
    return read_only != 0 && read_only != views;
  }

  /// Whether to remove an existing decoration. Aliased is removed where it will be added, since SPIR-V forbids
  /// duplicates.
  bool is_dropped(uint32_t target, uint32_t kind) const {
    switch (kind) {
      case spv::DecorationNonWritable: return writable_.contains(target);
      case spv::DecorationRestrict: return writable_.contains(target) || aliased_.contains(target);
      case spv::DecorationAliased: return aliased_.contains(target);
      default: return false;
    }
  }

  const std::vector<uint32_t>& words_;
  std::map<uint32_t, Variable> variables_;
  std::map<uint32_t, uint32_t> pointees_, elements_;  // `elements_` has the innermost element of each array.
  std::vector<uint32_t> addresses_;
  // Variables, and structs that have such a member. `promising_` has those that are read-only or restrict.
  std::set<uint32_t> read_only_, promising_;
  std::set<uint32_t> samplers_, formatless_;  // Types. `samplers_` includes sampled images.
  std::set<uint32_t> aliased_, writable_;
  bool frees_pointers_ = false;
};

void mark_aliases(std::vector<uint32_t>& words, const Aliases& aliases) {
  AliasMarker marker(words);
  if (marker.choose(aliases)) words = marker.rewrite();
}

}  // namespace spvdsl::detail::runtime
