// What a launch reads from a Grid.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "spvdsl/runtime/internal/changing_value.hpp"
#include "spvdsl/runtime/internal/raw_buffer.hpp"

namespace spvdsl::detail::runtime {

struct GridState {
  std::array<uint64_t, 3> counts{};
  bool counts_threads = false;
  std::shared_ptr<const RawBuffer> indirect{};
  /// Null unless one of the counts is a Changing.
  std::shared_ptr<const std::array<ChangingHandle, 3>> changing{};

  /// Takes the present value of each Changing.
  void update() {
    for (size_t axis = 0; changing && axis < 3; ++axis) {
      if (const ChangingHandle& count = (*changing)[axis]) counts[axis] = count->number.whole();
    }
  }
};

template <class... Counts>
concept SomeChanging = (is_changing<Counts> || ...);

template <class... Counts>
GridState changing_grid(bool counts_threads, const Counts&... counts) {
  static_assert((std::is_integral_v<std::remove_cvref_t<decltype(present_value(counts))>> && ...),
                "spvdsl: a grid's counts are integers");
  const auto handle = [](const ChangingHandle* given) { return given != nullptr ? *given : nullptr; };
  return {
      .counts = {static_cast<uint64_t>(present_value(counts))...},
      .counts_threads = counts_threads,
      .changing = std::make_shared<const std::array<ChangingHandle, 3>>(std::array{handle(changing_in(counts))...})};
}

}  // namespace spvdsl::detail::runtime
