#include "spvdsl/runtime/internal/binding_edits.hpp"

#include <algorithm>
#include <map>

#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

/// By the id of a variable. Reading them also checks the length of every instruction.
inline std::map<uint32_t, Aliases::Binding> bindings_by_id(std::span<const uint32_t> words) {
  std::map<uint32_t, Aliases::Binding> bindings;
  read_instructions(words, [&](InstructionReader in) {
    if (in.op() != spv::OpDecorate) return;
    const uint32_t target = in.word(), kind = in.word();
    if (kind == spv::DecorationDescriptorSet) bindings[target].first = in.word();
    if (kind == spv::DecorationBinding) bindings[target].second = in.word();
  });
  return bindings;
}

inline constexpr size_t spirv_header_words = 5;

void declare_empty(std::vector<uint32_t>& words, std::span<const Aliases::Binding> bindings) {
  if (bindings.empty()) return;
  constexpr size_t id_bound = 3;
  const std::map<uint32_t, Aliases::Binding> variables = bindings_by_id(words);
  std::vector<uint32_t> out(words.begin(), words.begin() + spirv_header_words);
  for (size_t at = spirv_header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
    const auto instruction = std::span(words).subspan(at, words[at] >> spv::WordCountShift);
    const bool measures = instruction[0] == (5U << spv::WordCountShift | spv::OpArrayLength);
    const auto found = measures ? variables.find(instruction[3]) : variables.end();
    if (found == variables.end() || std::ranges::count(bindings, found->second) == 0) {
      out.insert(out.end(), instruction.begin(), instruction.end());
      continue;
    }
    // The length less itself is a zero of the right type, for which no constant has to be found.
    const uint32_t type = instruction[1], length = out[id_bound]++;
    out.insert(out.end(), {instruction[0], type, length, instruction[3], instruction[4]});
    out.insert(out.end(), {5U << spv::WordCountShift | spv::OpISub, type, instruction[2], length, length});
  }
  words = std::move(out);
}

std::vector<uint32_t> with_placed_bindings(std::vector<uint32_t> words, const Interface& kernel) {
  const std::map<uint32_t, Aliases::Binding> variables = bindings_by_id(words);
  for (size_t at = spirv_header_words; at < words.size(); at += words[at] >> spv::WordCountShift) {
    if (words[at] != (4U << spv::WordCountShift | spv::OpDecorate)) continue;
    const uint32_t kind = words[at + 2];
    if (kind != spv::DecorationDescriptorSet && kind != spv::DecorationBinding) continue;
    const auto descriptor = std::ranges::find_if(kernel.descriptors, [&](const Descriptor& each) {
      return std::pair(each.set, each.binding) == variables.at(words[at + 1]);
    });
    if (descriptor == kernel.descriptors.end()) continue;
    const auto [set, binding] = kernel.place_of(*descriptor);
    words[at + 3] = kind == spv::DecorationBinding ? binding : set;
  }
  return words;
}

}  // namespace spvdsl::detail::runtime
