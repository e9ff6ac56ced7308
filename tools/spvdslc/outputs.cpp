#include "outputs.hpp"

namespace spvdsl::tool {

namespace {

std::string listed_numbers(std::span<const uint32_t> words, size_t per_line, std::string_view line_break) {
  std::string text;
  for (size_t at = 0; at < words.size(); ++at) {
    if (at > 0) text.append(",").append(at % per_line == 0 ? line_break : "");
    text += "0x";
    for (int shift = 28; shift >= 0; shift -= 4) text += "0123456789abcdef"[words[at] >> shift & 15];
  }
  return text;
}

}  // namespace

std::string format_words(std::span<const uint32_t> words, Format format, std::string_view variable_name) {
  if (format == Format::binary) return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  if (format == Format::c) return '{' + listed_numbers(words, 4, "\n") + "}\n";
  if (format == Format::numbers) return listed_numbers(words, 4, "\n") + '\n';
  // Laid out as glslang does, since scripts take these files apart by line.
  std::string text = "\t// spvdslc " SPVDSL_VERSION_STRING "\n";
  if (!variable_name.empty()) text.append("\t #pragma once\nconst uint32_t ").append(variable_name) += "[] = {\n";
  text.append("\t").append(listed_numbers(words, 8, "\n\t"));
  return text + (variable_name.empty() ? "\n" : "\n};\n");
}

std::string escape_for_make(std::string_view path) {
  std::string text;
  size_t backslashes = 0;  // those just before an escaped character must be doubled
  for (size_t at = 0; at < path.size(); ++at) {
    const char c = path[at];
    if (c == '\n' || c == '\r') throw Error("a make rule cannot name a path that has a line break");
    const bool ends_drive_letter = c == ':' && at == 1 && path.find_first_of("/\\") == 2;
    if (c == ' ' || c == '\t' || c == '#' || (c == ':' && !ends_drive_letter)) text.append(backslashes + 1, '\\');
    if (c == '$') text += '$';
    text += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text;
}

}  // namespace spvdsl::tool
