#include "default_grid.hpp"

#include <algorithm>
#include <map>

#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::tool {

namespace {

using Triple = std::array<uint32_t, 3>;

/// How many distinct ids one workgroup has, along the smallest axis of gl_GlobalInvocationID or gl_WorkGroupID that the
/// kernel reads.
uint64_t places_in_one_group(std::span<const uint32_t> words, const Triple& workgroup) {
  std::map<uint32_t, Triple> ranges;  // of those two variables, by id
  std::map<uint32_t, uint32_t> constants;
  uint64_t places = UINT64_MAX;
  read_instructions(words, [&](InstructionReader in) {
    const spv::Op op = in.op();
    const bool is_chain = op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain;
    if (!is_chain && op != spv::OpDecorate && op != spv::OpConstant && op != spv::OpLoad) return;
    const uint32_t first = in.word(), second = in.word(), third = in.done() ? 0 : in.word();
    if (op == spv::OpConstant) {
      constants[second] = third;
    } else if (op == spv::OpDecorate) {
      if (second == spv::DecorationBuiltIn && third == spv::BuiltInGlobalInvocationId) ranges[first] = workgroup;
      if (second == spv::DecorationBuiltIn && third == spv::BuiltInWorkgroupId) ranges[first] = {1, 1, 1};
    } else if (const auto range = ranges.find(third); range != ranges.end()) {
      const auto axis = is_chain && !in.done() ? constants.find(in.word()) : constants.end();
      const bool is_one_axis = axis != constants.end() && axis->second < 3;
      places = std::min<uint64_t>(places, is_one_axis ? range->second[axis->second] : std::ranges::min(range->second));
    }
  });
  return places;
}

}  // namespace

void require_one_group_suffices(std::span<const uint32_t> words, const Triple& workgroup, uint64_t count) {
  if (count <= places_in_one_group(words, workgroup)) return;
  throw Error(
      "no grid is given, and one workgroup may not do all of the work: add --threads with the number of invocations, "
      "such as --threads " +
      std::to_string(count) + ", or --groups, even if it is --groups 1");
}

}  // namespace spvdsl::tool
