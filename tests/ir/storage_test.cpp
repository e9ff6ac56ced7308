// The containers under a module, at the sizes where they change their ways.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "spvdsl/ir/build/builder.hpp"

using namespace spvdsl::detail::ir;

TEST_CASE("a pool keeps its items as it grows, and gives new ones their defaults") {
  struct Item {
    uint32_t number = 7;
  };
  Pool<Item> pool(3);
  for (uint32_t i = 0; i < 1000; ++i) pool.push_back({i});
  const Pool<Item> copy = pool;
  pool.resize(4);
  pool.resize(6);
  CHECK((pool[2].number == 7 && pool[3].number == 0 && pool[4].number == 7 && pool.back().number == 7));
  REQUIRE(copy.size() == 1003);
  for (uint32_t i = 0; i < 1000; ++i) REQUIRE(copy[i + 3].number == i);
}

TEST_CASE("a small list keeps its items when they move to the heap") {
  SmallList<int, 4> list;
  std::vector<int> expected(10);
  std::iota(expected.begin(), expected.end(), 1);
  list.append(expected);
  const SmallList<int, 4> copy = list;
  CHECK(std::vector(copy.begin(), copy.end()) == expected);
}

TEST_CASE("instructions keep their operands and their order while a module grows") {
  Module m;
  Builder b(m);
  b.cursor = {m.add_region()};
  constexpr uint32_t count = 3000;
  for (uint32_t i = 0; i < count; ++i) {
    SmallList<Operand> operands;
    for (uint32_t k = 0; k < i % 6; ++k) operands.push_back(literal(i + k));
    b.emit(spv::OpNop, {}, operands);
  }
  uint32_t i = 0, wrong = 0;
  m.for_each(b.cursor.region, [&](Value id) {
    wrong += m.operands(id).size() == i % 6 ? 0 : 1;
    for (uint32_t k = 0; k < m.operands(id).size(); ++k) wrong += m.operands(id)[k] == literal(i + k) ? 0 : 1;
    ++i;
  });
  CHECK(i == count);
  CHECK(wrong == 0);
  CHECK(m[b.cursor.region].last == b.cursor.after);
}

TEST_CASE("a module can copy its own text while its texts grow") {
  Module m;
  Text text = m.add_text("a name that is copied from the latest copy");
  for (int i = 0; i < 1000; ++i) text = m.add_text(m[text]);
  CHECK(m[text] == "a name that is copied from the latest copy");
}

TEST_CASE("a pointer or vector is the same type however often it is asked for, and among however many") {
  Module m;
  for (uint32_t round = 0; round < 400; ++round) {
    const TypeId element = m.array(float_type, round % 50 + 1);
    const auto storage = round % 3 == 0 ? spv::StorageClassFunction : spv::StorageClassPhysicalStorageBuffer;
    for (const uint16_t access : {uint16_t{0}, uint16_t{access_coherent}}) {
      for (const uint32_t alignment : {0U, 16U}) {
        const Type type{
            .kind = Kind::pointer, .access = access, .storage = storage, .element = element, .stride = alignment};
        REQUIRE(m.pointer(element, storage, access, alignment) == m.intern(type));
      }
    }
    const TypeId scalar = m.integer(8U << round % 4, round % 5 == 0);
    const uint32_t length = 2 + round % 3;
    REQUIRE(m.vector(scalar, length) == m.intern({.kind = Kind::vector, .element = scalar, .length = length}));
  }
}

TEST_CASE("a refusal joins text, numbers and the names of types") {
  Module m;
  const TypeId vec3 = m.vector(float_type, 3);
  CHECK_THROWS_WITH(m.refuse({"from ", -3, " to ", UINT64_MAX, std::string(" in "), vec3}),
                    Catch::Matchers::ContainsSubstring("from -3 to 18446744073709551615 in vec3"));
}
