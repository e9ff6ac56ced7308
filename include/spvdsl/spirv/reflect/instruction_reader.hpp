// Walks SPIR-V words that nobody has checked. Every read is in bounds, or throws.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "spvdsl/error.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail::spirv {

[[noreturn]] inline void malformed(const std::string& why) { throw Error("malformed SPIR-V: " + why); }

/// What the operands of OpTypeFloat stand for.
inline FloatFormat float_format(uint32_t width, std::optional<uint32_t> encoding) {
  if (!encoding) return width == 16 ? FloatFormat::float16 : width == 64 ? FloatFormat::float64 : FloatFormat::float32;
  for (const FloatRow& row : float_rows) {
    if (row.kind != FloatKind::ieee && row.spirv.encoding == *encoding) return row.format;
  }
  malformed("unknown floating-point encoding " + std::to_string(*encoding));
}

/// One instruction's operands, read from left to right.
class InstructionReader {
 public:
  InstructionReader(spv::Op op, std::span<const uint32_t> operands) : op_(op), rest_(operands) {}

  spv::Op op() const { return op_; }
  bool done() const { return rest_.empty(); }

  uint32_t word() {
    if (done()) malformed("an instruction with opcode " + std::to_string(op_) + " lacks an operand");
    const uint32_t first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  /// Values past 2^31 are outside the range of the enumerations.
  template <class Enum>
  Enum enumerant() {
    return static_cast<Enum>(word() & 0x7fffffff);
  }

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
  if (words.size() < header_words) malformed("it is shorter than a header");
  if (words[0] != spv::MagicNumber) malformed("it does not start with the magic number, in this machine's byte order");
  for (size_t at = header_words; at < words.size();) {
    const size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) {
      malformed("the instruction at word " + std::to_string(at) + " has a wrong length");
    }
    visit(InstructionReader(static_cast<spv::Op>(words[at] & spv::OpCodeMask), words.subspan(at + 1, length - 1)));
    at += length;
  }
}

}  // namespace spvdsl::detail::spirv
