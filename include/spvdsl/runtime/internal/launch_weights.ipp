// The part of Launcher that says which matrices the arguments must hold.
#include <algorithm>

#include "spvdsl/runtime/internal/launch.hpp"
#include "spvdsl/runtime/internal/matrix_forms.hpp"

namespace spvdsl::detail::runtime {

/// Null if the use is of another argument.
inline const RawBuffer* buffer_used(const ArgumentUse& used, const PlacedOperand& placed) {
  if (const auto* address = std::get_if<AddressOperand>(&placed.operand))
    return used.address_at == placed.offset ? address->buffer : nullptr;
  const auto* buffer = std::get_if<BufferOperand>(&placed.operand);
  const bool is_bound_there = !used.address_at && used.set == placed.set && used.binding == placed.binding;
  return buffer != nullptr && is_bound_there && (!used.element || *used.element == placed.element.value_or(0))
             ? buffer->buffer
             : nullptr;
}

std::shared_ptr<const LayoutDemands> Launcher::layout_demands(const Variant& chosen) const {
  if (chosen.facts.matrices.empty()) return nullptr;
  const LogicalDevice& device = device_->context->device;
  auto demands = std::make_shared<LayoutDemands>();
  for (const PlacedOperand& placed : launch_->operands) {
    const size_t before = demands->size();
    for (const ArgumentUse& used : chosen.facts.matrices) {
      const RawBuffer* const buffer = buffer_used(used, placed);
      if (buffer == nullptr) continue;
      // The demand does not own the storage, and the kernel may have lost this binding.
      commands_->hold(buffer->slice().storage);
      if (demands->size() == before) demands->push_back({MemoryRange(buffer->slice()), name_of(placed), {}});
      LaidMatrix& matrix = demands->back().uses.emplace_back(used.use).matrix;
      matrix.form.driver = driver_of(device.physical(), chosen.pipeline->source().needs,
                                     chosen.facts.lowers_training_layout, matrix.form.layout);
      matrix.bytes = matrix_bytes(device, matrix.form);
    }
  }
  return demands;
}

}  // namespace spvdsl::detail::runtime
