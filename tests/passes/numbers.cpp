#include "passes/numbers.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace spvdsl::test {

unsigned seeds(unsigned usually) {
  const char* effort = std::getenv("SPVDSL_TEST_EFFORT");
  return usually * (effort != nullptr ? std::stoi(effort) : 1);
}

uint64_t Scalar::encode(double value) const {
  return kind == real ? encode_float(format, value) : static_cast<uint64_t>(static_cast<int64_t>(value));
}

double Scalar::decode(uint64_t bits) const {
  // Adding zero makes the two zeros one.
  if (kind == real) return decode_float(format, bits) + 0.0;
  const int spare = 64 - (8 * bytes);
  return kind == signed_whole ? static_cast<double>(static_cast<int64_t>(bits << spare) >> spare)
                              : static_cast<double>(bits);
}

Memory::Memory(const Scalar& type, const std::vector<double>& values)
    : Memory(type.bytes * static_cast<int>(values.size())) {
  int offset = 0;
  for (const double value : values) set(type, std::exchange(offset, offset + type.bytes), value);
}

void Memory::set_bits(int size, int offset, uint64_t bits) {
  for (int i = 0; i < size; ++i) bytes.at(offset + i) = static_cast<std::byte>(bits >> (8 * i));
}

uint64_t Memory::bits(int size, int offset) const {
  uint64_t joined = 0;
  for (int i = 0; i < size; ++i) joined |= std::to_integer<uint64_t>(bytes.at(offset + i)) << (8 * i);
  return joined;
}

std::vector<double> Memory::numbers(const Scalar& type, size_t count) const {
  std::vector<double> values(std::min(count, bytes.size() / type.bytes));
  for (size_t i = 0; i < values.size(); ++i) values[i] = get(type, static_cast<int>(i) * type.bytes);
  return values;
}

StoredMatrix::StoredMatrix(Dice& dice, const Scalar& of_type, int height, int width, int alignment)
    : type(of_type),
      rows(height),
      columns(width),
      by_columns(dice.toss()),
      start(alignment * dice.between(0, 2)),
      stride(round_up((by_columns ? rows : columns) * type.bytes, 16) + (16 * dice.between(0, 1))) {}

Memory StoredMatrix::holding(const std::vector<double>& values) const {
  Memory memory(size());
  for (int i = 0; i < rows * columns; ++i) memory.set(type, offset(i / columns, i % columns), values.at(i));
  return memory;
}

}  // namespace spvdsl::test
