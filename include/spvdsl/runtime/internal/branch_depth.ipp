// It works on the words, so that precompiled kernels get the same.
#include "spvdsl/runtime/internal/branch_depth.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

struct BranchNesting {
  uint32_t deepest = 0;
  /// Each callee, and the depth of the call.
  std::vector<std::pair<uint32_t, uint32_t>> calls;
};

/// A function's calls are followed only once. After that, `deepest` includes them.
inline uint32_t depth_with_calls(std::map<uint32_t, BranchNesting>& functions, uint32_t id) {
  BranchNesting& function = functions[id];
  for (const auto& [callee, depth] : std::exchange(function.calls, {}))
    function.deepest = (std::max)(function.deepest, depth + depth_with_calls(functions, callee));
  return function.deepest;
}

uint32_t branch_depth(std::span<const uint32_t> words) {
  std::map<uint32_t, BranchNesting> functions;
  std::vector<uint32_t> open_merges;
  uint32_t entry = 0, current = 0;
  read_instructions(words, [&](InstructionReader in) {
    switch (in.op()) {
      case spv::OpEntryPoint:
        in.word();
        entry = in.word();
        break;
      case spv::OpFunction:
        in.word();
        current = in.word();
        open_merges.clear();
        break;
      case spv::OpSelectionMerge:
        open_merges.push_back(in.word());
        functions[current].deepest = (std::max)(functions[current].deepest, static_cast<uint32_t>(open_merges.size()));
        break;
      case spv::OpLabel: open_merges.erase(std::ranges::find(open_merges, in.word()), open_merges.end()); break;
      case spv::OpFunctionCall:
        in.word();
        in.word();
        functions[current].calls.emplace_back(in.word(), static_cast<uint32_t>(open_merges.size()));
        break;
      default: break;
    }
  });
  return depth_with_calls(functions, entry);
}

}  // namespace spvdsl::detail::runtime
