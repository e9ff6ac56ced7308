#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace spvdsl::glsl {

/// A sentence about a place in the source.
struct Message {
  std::string text;
  std::string file;
  uint32_t line = 0;    ///< From 1; 0 when the message is about the whole file.
  uint32_t column = 0;  ///< From 1, in bytes.
  std::string excerpt;  ///< The source line, cut to the part around the column when it is long.
  uint32_t caret = 0;   ///< The offset in `excerpt` that `column` names.
};

enum class Severity : uint8_t { warning, error };

struct Diagnostic : Message {
  Severity severity = Severity::error;
  /// The macro trail, the include trail, then candidates and cures.
  std::vector<Message> notes;
};

/// As compilers print them: `file:line:column: error: text`, the source line, a caret, then the notes.
std::string to_string(std::span<const Diagnostic> diagnostics);

}  // namespace spvdsl::glsl
