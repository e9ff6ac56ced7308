// Structs of every form, and what works on them a part at a time.
#include <utility>

#include "helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

template <class K, class V>
struct Entry {
  K key;
  V value;
  bool operator==(const Entry&) const = default;
};
SPVDSL_STRUCT(Entry<uint32_t, float>, key, value);
SPVDSL_STRUCT((Entry<float, vec2>), key, value);

template <class T, size_t N>
struct Row {
  T cells[N];
};
template <class T, size_t N>
SPVDSL_STRUCT((Row<T, N>), cells);

enum class Matter : uint8_t { solid = 1, liquid = 7, gas = 200 };
enum Side : int32_t { left = -1, right = 1 };

struct World {
  struct Cell {
    Matter matter;
    Side side;
    Entry<uint32_t, float> entry;
    bool operator==(const Cell&) const = default;
  };
};
SPVDSL_STRUCT(World::Cell, matter, side, entry);

struct Parcel {
  Entry<float, vec2> entry;
  Row<int32_t, 2> row;
  mat2 turn;
  bfloat16 small;
  unorm16 shade;
  bool flag;
};
SPVDSL_STRUCT(Parcel, entry, row, turn, small, shade, flag);

}  // namespace

TEST_CASE("structs may be nested types and templates' instances, with enums as members") {
  using Pair = Entry<uint32_t, float>;
  const Function melted = [](Var<Matter> matter) -> Var<Matter> {
    return_if(matter == Matter::solid, Matter::liquid);
    return Matter::gas;
  };
  const Kernel kernel({}, [&](Var<Matter> wanted, Int side, Span<World::Cell> cells) {
    for_(0, 2, [&](UInt i) {
      auto& cell = cells[i];
      switch_(cell.matter).case_(Matter::solid, [&] { cell.entry.value += 1; }).default_([&] { cell.side = right; });
      cells[i + 2] = {select(cell.matter != wanted, melted(cell.matter), Matter::solid), cell.side * side,
                      Var<Pair>(cell.entry.key + UInt(cell.matter), 0.5)};
    });
  });
  Buffer cells(device(),
               std::vector<World::Cell>{{Matter::solid, left, {10, 2}}, {Matter::gas, left, {20, 3}}, {}, {}});
  device().run(kernel, Groups(1), Matter::gas, left, cells);
  CHECK(cells.download() == std::vector<World::Cell>{{Matter::solid, left, {10, 3}},
                                                     {Matter::gas, right, {20, 3}},
                                                     {Matter::liquid, right, {11, 0.5F}},
                                                     {Matter::solid, left, {220, 0.5F}}});
}

TEST_CASE("a shuffle moves every part of a struct", "[subgroups]") {
  constexpr uint32_t lanes = 4, parts = 7, shuffles = 3;
  const Floats got =
      transform(Floats(lanes * parts * shuffles),
                [&](Span<float> out) {
                  const UInt i = subgroup_invocation_id();
                  const Float x(i);
                  const Var<Parcel> mine{Var<Entry<float, vec2>>{x, Vec2(0, x + 10)},
                                         Var<Row<int32_t, 2>>(Var<std::array<int32_t, 2>>(0, Int(i) + 20)),
                                         Mat2(x + 30),
                                         Var<bfloat16>(x + 40),
                                         bitcast<unorm16>(UInt16(i + 50)),
                                         i == 1};
                  UInt at = i * parts * shuffles;
                  for (const auto& p : {subgroup_shuffle_xor(mine, 1), subgroup_broadcast(mine, 1),
                                        subgroup_quad_swap_diagonal(mine)}) {
                    for (const Float& part : {p.entry.key, p.entry.value.y, Float(p.row.cells[1]), p.turn[1].y,
                                              Float(p.small), Float(bitcast<uint16_t>(p.shade)), Float(p.flag)}) {
                      out[at] = part;
                      ++at;
                    }
                  }
                },
                {.workgroup = {lanes}});
  Floats expected;
  for (uint32_t i = 0; i < lanes; ++i) {
    for (const uint32_t source : {i ^ 1, 1U, 3 - i}) {
      for (uint32_t part = 0; part < parts - 1; ++part) expected.push_back(static_cast<float>(source + 10 * part));
      expected.push_back(source == 1 ? 1 : 0);
    }
  }
  CHECK(got == expected);
}

TEST_CASE("a range-for visits the elements of an array whose size the host knows") {
  CHECK(transform(Ints{1, 2, 3, 4, 0}, [](Span<int> v) {
          Array<int> local(3, v[1]);
          int step = 0;
          for (Int& each : local) each += ++step;
          Var<std::array<int, 2>> pair(v[0], v[3]);
          for (auto& each : pair) each *= 2;
          for (Int each : local) each = 0;
          for (const Int& each : local) v[4] = 10 * v[4] + each;
          for (const Int& each : std::as_const(pair)) v[4] = 10 * v[4] + each;
          for (const Int& each : Array<const int>{7, 9}) v[4] = 10 * v[4] + each;
          for (Int& each : v.subspan(v[0], 2)) each = -each;
        }) == Ints{1, -2, -3, 4, 3452879});
  const auto over_buffer = [](Span<int> v) {
    for (Int& each : v) each = 0;
  };
  CHECK_THAT(trace_error(over_buffer), ContainsSubstring(line_of(__LINE__ - 2)) && ContainsSubstring("write for_"));
}

TEST_CASE("an atomic on a vector is one on each component") {
  const auto got = transform(std::vector<vec4>{{0, 0, 0, 0}, {0, 0, 0, 0}, {1, 2, 3, 4}, {0, 0, 0, 0}},
                             [](Span<vec4> v) {
                               const UInt i = local_id().x;
                               atomic_add(v[0], Vec4(1, Float(i), 0.5, -2));
                               atomic_add(v[1]["wy"], Vec2(1, 2));
                               atomic_max(reinterpret<ivec4>(v)[1]["xz"], bitcast<int>(Float(i)));
                               if_(i == 0, [&] { v[3] = atomic_add(v[2], 10); });
                             },
                             {.workgroup = {64}});
  CHECK(got == std::vector<vec4>{{64, 2016, 32, -128}, {63, 128, 63, 64}, {11, 12, 13, 14}, {1, 2, 3, 4}});
}

TEST_CASE("an atomic on a tensor's element says that tensors have none") {
  CHECK_THROWS_WITH(Kernel({}, [](TensorSpan<int, 2> t) { atomic_add(t[{0, 1}], 1); }),
                    ContainsSubstring("tensors have no atomics") && !ContainsSubstring("auto&"));
}
