// The text being compiled, and the meaning of every Location.
//
// Each reading of a file takes a range of locations, one per byte. Each macro expansion takes a range in the upper half
// of the space, one per token of the macro's body, so a token's four bytes lead back to its whole trail.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "source/token.hpp"

namespace spvdsl::glsl::detail {

/// A place as the user knows it: after #line, and at the outermost macro call. Lines and columns count from 1.
struct Position {
  Name file = Name::none;
  uint32_t line = 0;
  uint32_t column = 0;  ///< In bytes.
};

class Sources {
 public:
  /// One reading of a text.
  struct File {
    Name path;
    std::string_view text;  ///< Followed in memory by a zero byte.
    Location start;
    Location included_at;
    std::vector<uint32_t> line_starts;  ///< Offsets into `text`.
    struct Renumbering {
      uint32_t from_line;  ///< Index into line_starts.
      uint32_t number;
      Name path;
      uint32_t source_number;  ///< What __FILE__ gives.
    };
    std::vector<Renumbering> renumberings;
  };

  struct Expansion {
    Location start;
    Location call;
    Location outermost_call;
    Name macro;
    uint32_t first_token;  ///< Index into macro_tokens().
  };

  /// Takes a text for the length of the compile. Drops a byte-order mark and makes every line end in '\n'.
  std::string_view keep(std::string text);
  /// `text` comes from keep(). The reference stays valid.
  File& open(Name path, std::string_view text, Location included_at);
  /// Reserves a location for each of `count` tokens of a macro's body, and returns the first.
  Location expand(Name macro, Location call, uint32_t first_token, uint32_t count);

  /// The bodies of all macros, end to end.
  ir::Pool<Token>& macro_tokens() { return macro_tokens_; }

  /// Takes constant time when called in roughly source order.
  Position position(Location location) const;
  /// The expansion that produced the token, or null for a token read from a file.
  const Expansion* expansion_of(Location location) const;
  /// Where the token's characters are: in the macro's definition, for a token of an expansion.
  Location spelt_at(Location location) const;
  /// The outermost macro call that holds the token, or the token itself.
  Location written_at(Location location) const;
  const File& file_of(Location location) const;
  /// The #line in force at written_at(location), or null.
  const File::Renumbering* renumbering_at(Location location) const;
  /// The index into file.line_starts of the line that holds the location.
  uint32_t line_index(const File& file, Location location) const;
  /// The whole line at written_at(location), without its newline.
  std::string_view line_text(Location location) const;

 private:
  std::deque<std::string> texts_;
  std::deque<File> files_;
  ir::Pool<Expansion> expansions_;
  ir::Pool<Token> macro_tokens_;
  uint32_t next_in_files_ = 1;
  uint32_t next_in_macros_ = 0;
  mutable const File* last_file_ = nullptr;
  mutable uint32_t last_line_ = 0;
};

}  // namespace spvdsl::glsl::detail
