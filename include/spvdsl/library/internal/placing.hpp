// Where each number of a master copy lies in the working copy and in the gradient.
//
// A driver does not say what its optimal layouts are, but converting a matrix of indices shows where each element goes.
// With that table an optimiser reads and writes them directly, and a step needs no conversions.
#pragma once

#include <algorithm>

#include "spvdsl/library/internal/call.hpp"

namespace spvdsl {
template <class T>
class Parameters;
}  // namespace spvdsl

namespace spvdsl::detail::library {

struct Placing {
  struct Side {
    /// Empty if every number lies at its own index.
    std::vector<uint32_t> places{};
    std::vector<runtime::LaidMatrix> matrices{};
  };

  size_t count = 0;
  /// The scalars in the working copy, and in the gradient.
  size_t room = 0;
  Side values{}, gradient{};
};

/// Adam's moments must stay under 4 GiB.
inline void require_trainable(uint64_t count) {
  if (count < (size_t{1} << 29) - 8) return;
  Call("Parameters").refuse(std::to_string(count) + " values are too many: divide them among several");
}

inline Placing in_order(size_t count, size_t components) {
  require_trainable(count);
  if (count % components == 0) return {count, count};
  Call("Parameters")
      .refuse(std::to_string(count) + " floats do not divide into vectors of " + std::to_string(components));
}

struct Slot {
  uint32_t rows, columns;
  /// Row-major for a vector.
  Layout layout;
  uint32_t offset, first, room;
};

/// Adds the places of a matrix's elements, row by row.
template <class T>
void place_matrix(const Device& device, const KernelReport& kernel, const Slot& slot, Layout layout,
                  Placing::Side& side) {
  // A half holds whole numbers up to this one, so the indices go a digit at a time. Zero is left for the padding.
  constexpr uint64_t base = 2048;
  const Call call("Parameters");
  const size_t count = size_t{slot.rows} * slot.columns;
  std::vector<T> digits(count);
  std::vector<int64_t> indices;
  for (uint64_t unit = 1; unit == 1 || unit < count; unit *= base) {
    for (size_t i = 0; i < count; ++i) digits[i] = T(static_cast<float>(i / unit % base + 1));
    const auto laid = convert_layout(device, kernel, digits, {slot.rows, slot.columns, Layout::row_major, layout});
    if (laid.size() > slot.room) call.refuse("the ParameterLayout was made for another device");
    indices.resize(laid.size());
    for (size_t i = 0; i < laid.size(); ++i) {
      const float digit = laid[i];
      const bool is_element = indices[i] >= 0 && digit >= 1 && digit <= base;
      indices[i] = is_element ? indices[i] + (static_cast<int64_t>(digit) - 1) * static_cast<int64_t>(unit) : -1;
    }
    if (unit == 1) side.matrices.emplace_back(runtime::matrices_in(laid)->at(0)).offset = slot.offset * sizeof(T);
  }

  constexpr uint32_t nowhere = UINT32_MAX;
  std::vector<uint32_t> places(count, nowhere);
  size_t found = 0;
  for (uint32_t i = 0; i < indices.size(); ++i) {
    if (indices[i] < 0) continue;
    ++found;
    if (const auto index = static_cast<size_t>(indices[i]); index < count) places[index] = slot.offset + i;
  }
  if (found != count || std::ranges::count(places, nowhere) != 0)
    call.refuse("the driver's optimal layout does more than rearrange a matrix: train it in a plain layout");
  side.places.insert(side.places.end(), places.begin(), places.end());
}

template <class T>
class Slots {
 public:
  explicit Slots(const Device& device) : device_(device) {}

  size_t count() const { return count_; }

  Slot add_vector(uint32_t length) { return add(1, length, Layout::row_major, length); }
  Slot add_matrix(uint32_t rows, uint32_t columns, Layout layout) {
    if (!runtime::is_optimal(layout))
      Call("ParameterLayout").refuse("a matrix in a plain layout goes in a vector's slot");
    KernelReport lowered, native;
    native.native = device_.target().features & Features{Feature::cooperative_vector};
    size_t room = 0;
    for (const KernelReport* kernel : {&lowered, &native}) {
      room = (std::max)(
          {room, converted_size<T>(device_, *kernel, {rows, columns, Layout::row_major, layout}),
           converted_size<float>(device_, *kernel, {rows, columns, Layout::row_major, Layout::training_optimal})});
    }
    return add(rows, columns, layout, room);
  }

  Placing placing(const Device& device, const KernelReport& kernel) const {
    Placing all{count_, room_};
    for (const Slot& slot : slots_) {
      if (runtime::is_optimal(slot.layout)) {
        place_matrix<T>(device, kernel, slot, slot.layout, all.values);
        place_matrix<float>(device, kernel, slot, Layout::training_optimal, all.gradient);
        continue;
      }
      for (uint32_t i = 0; i < slot.columns; ++i) {
        all.values.places.push_back(slot.offset + i);
        all.gradient.places.push_back(slot.offset + i);
      }
    }
    return all;
  }

 private:
  /// Every slot starts at a multiple of 64 bytes, in halves as in floats.
  Slot add(uint32_t rows, uint32_t columns, Layout layout, uint64_t room) {
    room = (room + 31) / 32 * 32;
    require_trainable(room_ + room);
    slots_.push_back({rows, columns, layout, room_, count_, static_cast<uint32_t>(room)});
    count_ += rows * columns;
    room_ += slots_.back().room;
    return slots_.back();
  }

  Device device_;
  std::vector<Slot> slots_;
  uint32_t count_ = 0, room_ = 0;
};

}  // namespace spvdsl::detail::library
