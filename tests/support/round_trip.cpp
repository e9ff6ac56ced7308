#include "support/round_trip.hpp"

#include "spvdsl/ir/text/parse.hpp"

namespace spvdsl::test {

std::string round_trip_fault(const Module& module) {
  Target target = Target::vulkan(1, 4);
  target.subgroup_size = 32;
  const std::string text = module.dump();
  try {
    const Module again(detail::ir::parse(text));
    return again.spirv(target) == module.spirv(target) ? "" : text + "\nbecame\n" + again.dump();
  } catch (const Error& error) {
    return error.what() + ('\n' + text);
  }
}

}  // namespace spvdsl::test
