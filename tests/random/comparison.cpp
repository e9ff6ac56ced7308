#include "random/comparison.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <string_view>

#include "spvdsl/glsl.hpp"

namespace spvdsl::test::random {
namespace {

constexpr std::string_view not_compiled = "our compile failed";

/// Past the statement or the block that starts on a line; the line itself if none does.
size_t end_of_statement(const std::vector<std::string>& lines, size_t first) {
  const std::string& head = lines[first];
  if (head[head.find_first_not_of(' ')] == '}' || (!head.ends_with(';') && !head.ends_with('{'))) return first;
  size_t end = first;
  for (ptrdiff_t open = 0; end == first || open > 0; ++end) {
    open += std::ranges::count(lines[end], '{') - std::ranges::count(lines[end], '}');
  }
  return end;
}

std::vector<Disagreement> compare(std::span<const Way> ways, Batch programs) {
  std::vector<std::vector<uint32_t>> hashes;
  std::string failure(not_compiled);
  try {
    (void)glsl::compile(shader_of(programs));
    for (const Way& way : ways) {
      failure = way.name + " failed";
      hashes.push_back(way.hashes(programs));
    }
  } catch (const std::exception& error) {
    return {{failure, error.what() + std::string("\n"), {programs.begin(), programs.end()}}};
  }
  std::vector<Disagreement> found;
  for (size_t i = 0; i < programs.size(); ++i) {
    const auto own = [&](size_t way) { return std::span(hashes[way]).subspan(i * lanes, lanes); };
    std::string odd, details;
    for (size_t way = 0; way < ways.size(); ++way) {
      if (!std::ranges::equal(own(way), own(0))) odd += ways[way].name + ", ";
      for (const uint32_t hash : own(way)) details += std::to_string(hash) + ' ';
      details += ways[way].name + '\n';
    }
    if (!odd.empty()) found.push_back({odd + "unlike " + ways[0].name, details, {programs[i]}});
  }
  return found;
}

}  // namespace

std::vector<Disagreement> disagreements(std::span<const Way> ways, Batch programs) {
  std::vector<Disagreement> whole = compare(ways, programs);
  if (whole.empty() || whole[0].programs.size() == 1) return whole;
  std::vector<Disagreement> halves = disagreements(ways, programs.first(programs.size() / 2));
  std::ranges::move(disagreements(ways, programs.subspan(programs.size() / 2)), std::back_inserter(halves));
  return halves.empty() ? whole : halves;
}

Disagreement reduced(std::span<const Way> ways, Disagreement found) {
  // Any mistake makes our compile fail, so there would be no telling the first from a new one.
  if (found.kind == not_compiled || found.programs.size() > 1) return found;
  for (size_t first = found.programs[0].lines.size(); first-- > 0;) {
    Program smaller = found.programs[0];
    const size_t end = end_of_statement(smaller.lines, first);
    if (end == first) continue;
    smaller.lines.erase(smaller.lines.begin() + first, smaller.lines.begin() + end);
    const std::vector<Disagreement> again = compare(ways, {&smaller, 1});
    if (!again.empty() && again[0].kind == found.kind) found = again[0];
  }
  return found;
}

}  // namespace spvdsl::test::random
