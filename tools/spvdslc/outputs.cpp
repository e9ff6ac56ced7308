#include "outputs.hpp"

namespace spvdsl::tool {

std::string format_words(std::span<const uint32_t> words, Format format) {
  if (format == Format::binary) return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  std::string text = format == Format::c ? "{" : "";
  for (size_t at = 0; at < words.size(); ++at) {
    if (at > 0) text += at % 4 == 0 ? ",\n" : ",";
    text += "0x";
    for (int shift = 28; shift >= 0; shift -= 4) text += "0123456789abcdef"[words[at] >> shift & 15];
  }
  return text + (format == Format::c ? "}\n" : "\n");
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
