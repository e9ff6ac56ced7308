// Any words give an Error or a Reflection whose indices are as its header promises.
#include <algorithm>
#include <cstring>

#include "finding.hpp"
#include "spvdsl/error.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace {

using spvdsl::Reflection;

bool is_closed(const Reflection& found) {
  const auto all_before = [](const auto& list, size_t end) {
    return std::ranges::all_of(list, [&](const auto& each) { return each.type < end; });
  };
  const size_t count = found.types.size();
  for (uint32_t i = 0; i < count; ++i) {
    const Reflection::Type& type = found.types[i];
    if ((type.element != 0 && type.element >= i) || !all_before(type.members, i)) return false;
    found.type_name(i);
  }
  for (const Reflection::EntryPoint& entry : found.entry_points) {
    if (!all_before(entry.inputs, count) || !all_before(entry.outputs, count)) return false;
  }
  return all_before(found.bindings, count) && all_before(found.push_constants, count) &&
         all_before(found.spec_constants, count);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  std::vector<uint32_t> words(size / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), data, words.size() * sizeof(uint32_t));
  // The header's word for the generator, which means nothing to a reader, doubles as a constant's value.
  std::vector<spvdsl::SpecBits> constants;
  if (words.size() > 2) constants.push_back({words[2] % 8, static_cast<uint64_t>(static_cast<int32_t>(words[2]) / 8)});
  try {
    if (!is_closed(spvdsl::reflect(words, constants))) {
      spvdsl::fuzz::report_finding({data, size}, "an index into the types is out of order");
    }
  } catch (const spvdsl::Error&) {  // A refusal is a right answer.
  }
  return 0;
}
