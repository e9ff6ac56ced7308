#include "spvdsl/ir/core/layout.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace spvdsl::detail::ir;

TEST_CASE("members lie where GLSL's three layouts put them") {
  Module m;
  const TypeId vec2 = m.vector(float_type, 2), vec3 = m.vector(float_type, 3), byte = m.integer(8, false);
  const TypeId inner = m.structure({.members = {{vec2}, {byte}}});
  const TypeId outer = m.structure({.members = {{float_type},
                                                {vec3},
                                                {bool_type},
                                                {m.array(float_type, 2)},
                                                {m.matrix(vec2, 3)},
                                                {inner},
                                                {byte},
                                                {m.array(m.vector(float_type, 5), 2)},
                                                {m.integer(64, true)}}});
  const auto [packing, expected] = GENERATE(table<Packing, std::vector<uint32_t>>({
      {Packing::std140, {0, 16, 28, 32, 64, 112, 128, 144, 208}},
      {Packing::std430, {0, 16, 28, 32, 40, 64, 80, 96, 160}},
      {Packing::scalar, {0, 4, 16, 20, 28, 52, 61, 64, 104}},
  }));
  const TypeId laid = lay_out(m, outer, packing, false);
  std::vector<uint32_t> offsets;
  for (const Member& member : m.declaration(laid).members) offsets.push_back(member.offset);
  CHECK(offsets == expected);
  CHECK(m.plain(laid) == outer);
  CHECK(obeys(m, laid, packing));
  CHECK(obeys(m, laid, Packing::std430) == (packing != Packing::scalar));
  CHECK(obeys(m, laid, Packing::std140) == (packing == Packing::std140));
}

TEST_CASE("layout is part of a type's identity, and structs are distinct by declaration") {
  Module m;
  CHECK(m.array(float_type, 4) == m.array(float_type, m.u32(4)));
  CHECK(m.array(float_type, 4, 4) != m.array(float_type, 4, 16));
  CHECK(m.plain(m.array(float_type, 4, 16)) == m.array(float_type, 4));
  CHECK(m.structure({.members = {{float_type}}}) != m.structure({.members = {{float_type}}}));
}
