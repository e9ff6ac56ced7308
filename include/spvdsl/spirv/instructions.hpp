// Walks the instructions of any SPIR-V module. The words need not be valid: a read is in bounds, or throws an Error.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/spirv/reflect/malformed.hpp"

namespace spvdsl {

/// One instruction's operands, read from left to right.
class InstructionReader {
 public:
  InstructionReader(spv::Op op, std::span<const uint32_t> operands) : op_(op), rest_(operands) {}

  spv::Op op() const { return op_; }
  /// Whether every operand has been read.
  bool done() const { return rest_.empty(); }

  /// The next word.
  uint32_t word() {
    if (done()) detail::spirv::malformed("an instruction with opcode " + std::to_string(op_) + " lacks an operand");
    const uint32_t first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  /// The next word as one of spirv.hpp's enumerations. Its top bit is dropped, since none of them can hold that.
  template <class Enum>
  Enum enumerant() {
    return static_cast<Enum>(word() & 0x7fffffff);
  }

  /// The literal string that starts at the next word.
  std::string string() {
    std::string text;
    for (;;) {
      const uint32_t bytes = word();
      for (unsigned shift = 0; shift < 32; shift += 8) {
        const auto byte = static_cast<char>(bytes >> shift);
        if (byte == 0) return text;
        text += byte;
      }
    }
  }

 private:
  spv::Op op_;
  std::span<const uint32_t> rest_;
};

/// Checks the header, then calls `visit` with an InstructionReader for each instruction.
template <class Visit>
void read_instructions(std::span<const uint32_t> words, const Visit& visit) {
  constexpr size_t header_words = 5;
  if (words.size() < header_words) detail::spirv::malformed("it is shorter than a header");
  if (words[0] != spv::MagicNumber)
    detail::spirv::malformed("it does not start with the magic number, in this machine's byte order");
  for (size_t at = header_words; at < words.size();) {
    const size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) {
      detail::spirv::malformed("the instruction at word " + std::to_string(at) + " has a wrong length");
    }
    visit(InstructionReader(static_cast<spv::Op>(words[at] & spv::OpCodeMask), words.subspan(at + 1, length - 1)));
    at += length;
  }
}

}  // namespace spvdsl
