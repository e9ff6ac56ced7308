#include "spvdsl/runtime/internal/held_layouts.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "spvdsl/error.hpp"
#include "spvdsl/runtime/internal/matrix_forms.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

inline bool meets(const LaidMatrix& matrix, uint64_t offset, uint64_t size) {
  return (std::max)(matrix.offset, offset) < (std::min)(matrix.offset + matrix.bytes, offset + size);
}

inline bool lies_in(const LaidMatrix& matrix, const MemoryRange& memory) {
  return matrix.offset >= memory.offset && matrix.offset + matrix.bytes <= memory.offset + memory.size;
}

inline bool is_whole(const MemoryRange& memory) {
  return memory.offset == 0 && round_up(memory.size, 16) == memory.storage->capacity();
}

Overwriting uploading(const Slice& to, const std::byte* bytes, const std::vector<LaidMatrix>* matrices) {
  Overwriting note{MemoryRange(to), {}};
  if (matrices == nullptr || matrices->empty()) {
    note.is_plain_data = is_whole(note.memory) && to.size != 0 &&
                         (bytes[0] != std::byte{0} || std::memcmp(bytes, bytes + 1, to.size - 1) != 0);
    return note;
  }
  // The weights may have been cut short since they were converted.
  std::ranges::copy_if(*matrices, std::back_inserter(note.matrices),
                       [&](const LaidMatrix& each) { return each.offset + each.bytes <= to.size; });
  return note;
}

std::string describe_misfit(const LaidMatrix* found, const MatrixForm& wanted, const std::string& reader) {
  const std::string where = " where " + reader + ' ' + describe(wanted);
  if (found == nullptr) {
    return "holds no optimal layout" + where +
           ": make or upload it straight from what convert_layout gives, without a std::vector in between, or call "
           "trust_layouts if you laid it out yourself";
  }
  MatrixForm but_for_driver = found->form;
  but_for_driver.driver = wanted.driver;
  if (but_for_driver != wanted)
    return "holds " + describe(found->form) + where + ": give convert_layout what the kernel declares";
  const char* const theirs = found->form.driver == 0 ? "a lowered kernel"
                             : wanted.driver == 0    ? "a native kernel"
                                                     : "another device";
  return std::string("holds weights made for ") + theirs + where + (wanted.driver == 0 ? ", lowered" : ", natively") +
         ": convert them with the report that Device::prepare gives for this kernel and these options";
}

/// Why a use does not fit its memory; empty if it does.
inline std::string misfit_of(const HeldLayouts& held, const MemoryRange& memory, const MatrixUse& use) {
  const MatrixForm& form = use.matrix.form;
  const uint64_t start = memory.offset + use.matrix.offset;
  const uint64_t reach = !use.has_known_offset ? memory.size : is_optimal(form.layout) ? use.matrix.bytes : 1;
  const bool may_be_new = !is_optimal(form.layout) || use.accumulates;
  const LaidMatrix* other = nullptr;
  uint64_t taken = 0;
  for (const LaidMatrix& each : held.matrices) {
    if (!meets(each, start, reach)) continue;
    if (each.form == form && lies_in(each, memory) && (!use.has_known_offset || each.offset == start)) return {};
    if (each.is_uniform && may_be_new) continue;
    if (other == nullptr) other = &each;
    taken += round_up(each.bytes, 64);
  }
  const bool has_room = use.has_known_offset ? other == nullptr : other == nullptr || taken < memory.size;
  if (!is_optimal(form.layout)) return has_room ? "" : describe_misfit(other, form, use.reader);
  const uint64_t end = use.matrix.offset + use.matrix.bytes;
  if (end > memory.size && (other != nullptr ? other->form == form : use.accumulates)) {
    return "has " + std::to_string(memory.size) + " bytes, and " + use.reader + ' ' + describe(form) +
           ", which ends at " + std::to_string(end) + ": converted_size gives its length";
  }
  if (use.accumulates && has_room && !held.is_fixed && !held.has_plain_data) return {};
  if (other != nullptr && other->form == form) {
    return "does not have the start of a matrix where " + use.reader + ' ' + describe(form) +
           ": use the offset at which it was put";
  }
  if (held.is_fixed && other == nullptr) {
    return "belongs to Parameters that have no optimal layout where " + use.reader + ' ' + describe(form) +
           ": describe their matrices with a ParameterLayout";
  }
  return describe_misfit(other, form, use.reader);
}

const HeldLayouts& LayoutLedger::held(const MemoryRange& memory) const {
  const auto found = std::ranges::find(changed_, memory.storage, [](const auto& each) { return each.first; });
  return found != changed_.end() ? found->second : memory.storage->layouts();
}

HeldLayouts& LayoutLedger::edit(const MemoryRange& memory) {
  const auto found = std::ranges::find(changed_, memory.storage, [](const auto& each) { return each.first; });
  return (found != changed_.end() ? *found : changed_.emplace_back(memory.storage, memory.storage->layouts())).second;
}

void LayoutLedger::settle(const std::shared_ptr<const LayoutDemands>& demands) {
  for (const LayoutDemand& demand : *demands) {
    const MemoryRange& memory = demand.memory;
    if (held(memory).is_trusted) continue;
    for (const MatrixUse& use : demand.uses) {
      // A branch that is not taken may be given a dummy. If it is taken, the bounds checks report it.
      const MatrixForm& form = use.matrix.form;
      if (use.arm != 0 && use.matrix.offset + (uint64_t{form.rows} * form.columns * element_bytes(form)) > memory.size)
        continue;
      // A kernel may choose between ways to read one place, and only the host knows which it will take.
      const auto is_alternative = [&](const MatrixUse& other) {
        return use.arm != 0 && other.arm != 0 && other.arm != use.arm && other.matrix.offset == use.matrix.offset &&
               other.has_known_offset == use.has_known_offset && misfit_of(held(memory), memory, other).empty();
      };
      if (const std::string why = misfit_of(held(memory), memory, use); !why.empty()) {
        if (std::ranges::any_of(demand.uses, is_alternative)) continue;
        throw Error(demand.subject + ' ' + why);
      }
      if (!use.accumulates || !use.has_known_offset || !is_optimal(use.matrix.form.layout)) continue;
      note_sums(memory, use.matrix);
    }
  }
}

void LayoutLedger::note_sums(MemoryRange memory, LaidMatrix sums) {
  memory.offset += std::exchange(sums.offset, 0);
  memory.size = sums.bytes;
  const auto is_known = [&](const LaidMatrix& each) { return each.offset == memory.offset && !each.is_uniform; };
  if (std::ranges::none_of(held(memory).matrices, is_known)) settle(Overwriting{memory, {sums}});
}

void LayoutLedger::settle(const Overwriting& note) {
  const MemoryRange& memory = note.memory;
  const HeldLayouts& before = held(memory);
  const bool keeps_all =
      before.matrices.empty() && note.matrices.empty() && before.has_plain_data == note.is_plain_data;
  if (keeps_all || before.is_fixed) return;
  HeldLayouts& after = edit(memory);
  after.has_plain_data = note.is_plain_data;
  std::erase_if(after.matrices, [&](const LaidMatrix& each) { return meets(each, memory.offset, memory.size); });
  for (const LaidMatrix& each : note.matrices) after.matrices.emplace_back(each).offset += memory.offset;
}

void LayoutLedger::settle(const Filling& note) {
  const HeldLayouts& before = held(note.memory);
  if ((before.matrices.empty() && !before.has_plain_data) || before.is_fixed) return;
  HeldLayouts& after = edit(note.memory);
  after.has_plain_data = false;
  for (LaidMatrix& each : after.matrices) each.is_uniform = each.is_uniform || lies_in(each, note.memory);
}

void LayoutLedger::settle(const Copying& note) {
  const HeldLayouts& source = held(note.from);
  Overwriting copied{note.to, {}, source.has_plain_data && is_whole(note.from) && is_whole(note.to)};
  for (const LaidMatrix& each : source.matrices) {
    if (lies_in(each, note.from)) copied.matrices.emplace_back(each).offset -= note.from.offset;
  }
  settle(copied);
}

void LayoutLedger::apply(const LayoutNote& note) {
  std::visit([this](const auto& each) { this->settle(each); }, note);
}

void LayoutLedger::commit() {
  for (auto& [storage, layouts] : changed_) storage->layouts() = std::move(layouts);
}

}  // namespace spvdsl::detail::runtime
