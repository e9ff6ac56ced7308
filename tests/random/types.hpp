// The types of one random program.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace spvdsl::test::random {

/// The standard's distributions differ between libraries, and a seed must name one program everywhere.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  unsigned below(size_t count) { return static_cast<unsigned>(engine_() % count); }
  bool one_in(unsigned count) { return below(count) == 0; }
  template <class List>
  auto any(const List& list) {
    return list[below(std::size(list))];
  }
  template <class Item>
  Item any(std::initializer_list<Item> list) {
    return list.begin()[below(list.size())];
  }

 private:
  std::mt19937_64 engine_;
};

enum Kind : uint8_t { truth = 1, sint = 2, uint = 4, real = 8, integer = sint | uint, number = integer | real };

struct Type {
  /// Of a struct or an array: 0.
  unsigned kind = 0, width = 0;
  /// Components or elements; 0 for a struct.
  unsigned length = 1;
  /// A struct's members, which are called m0 onwards, or an array's element.
  std::vector<Type> parts{};
  std::string struct_name{};

  bool is_aggregate() const { return kind == 0; }
  bool is_array() const { return is_aggregate() && length != 0; }
  Type resized(unsigned components) const { return {kind, width, components}; }
  std::string name() const;
  /// Whether members, indices and a swizzle can lead to `wanted`. A swizzle that is written repeats no component.
  bool holds(const Type& wanted, bool to_write) const;

  friend bool operator==(const Type&, const Type&) = default;
};

inline const Type bool_type{truth, 32}, int_type{sint, 32}, uint_type{uint, 32};

Type any_scalar(Dice& dice, unsigned kinds);

/// Favours the values at which arithmetic wraps. A float is a multiple of 0.5, at most 8 either side of zero.
std::string any_literal(Dice& dice, const Type& scalar);

}  // namespace spvdsl::test::random
