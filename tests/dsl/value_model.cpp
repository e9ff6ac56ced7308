// A traced value behaves as the C++ value does, and what cannot behave so is an error at its line.
#include <algorithm>
#include <memory>
#include <numeric>
#include <thread>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("a copy and an expression keep the value that they had") {
  CHECK(transform(Ints{3, 4, 0, 0}, [](Span<int> v) {
          auto old = v[0];
          v[0] = 0;
          Int a = v[1];
          auto e = a + old;
          a = 0;
          v[2] = old;
          v[3] = e;
        }) == Ints{0, 4, 3, 7});
}

TEST_CASE("swaps swap, in traced loops too") {
  CHECK(transform(Ints{1, 2, 3, 4, 5, 10, 20}, [](Span<int> v) {
          for_(0, 2, [&](Int i) { std::swap(v[i], v[4 - i]); });
          Int a = v[5], b = v[6];
          for_(0, 3, [&](Int) {
            auto held = a;
            a = b;
            b = held;
          });
          v[5] = a;
          v[6] = b;
        }) == Ints{5, 4, 3, 2, 1, 20, 10});
}

TEST_CASE("auto copies an element, and a reference writes at the index it was made with") {
  CHECK(transform(Ints{1, 0, 0, 0}, [](Span<int> v) {
          auto copy = v[0];
          copy = 9;
          Int i = v[0];
          auto& first = v[i];
          ++i;
          auto&& second = v[i];
          i = 3;
          first = 5;
          second = first + 1;
        }) == Ints{1, 5, 6, 0});
  const std::string message = trace_error([](Span<int> v) {
    auto x = v[0];
    atomic_add(x, 1);
  });
  CHECK_THAT(message, ContainsSubstring(line_of(__LINE__ - 2)) && ContainsSubstring("auto&"));
}

TEST_CASE("a result is a variable, which a loop can read and then assign") {
  CHECK(transform(Ints{1, 2, 0, 0, 0}, [](Span<int> v) {
          auto s = v[0] + v[1];
          for_(2, 5, [&](Int i) {
            v[i] = s;
            s += i;
          });
        }) == Ints{1, 2, 3, 5, 8});
}

TEST_CASE("a variable declared in a loop starts afresh on each pass") {
  CHECK(transform(Ints{0, 0, 0}, [](Span<int> v) {
          for_(0, 3, [&](Int i) {
            Int sum;
            Array<int> scratch(2);
            for_(0, 2, [&](Int j) {
              scratch[j] += i;
              sum += scratch[j];
            });
            v[i] = sum;
          });
        }) == Ints{0, 2, 4});
}

namespace {

auto square_plus(const Int& x, int addend) {
  const Int local = x * x;
  return local + addend;
}

struct Random {
  UInt state;
  UInt next() {
    state = state * 3 + 1;
    return state;
  }
};

}  // namespace

TEST_CASE("an expression outlives the function that made it") {
  CHECK(transform(Ints{3}, [](Span<int> v) { v[0] = square_plus(v[0] + 1, 2); }) == Ints{18});
}

TEST_CASE("a C++ struct of traced values copies and assigns, and braces go left to right") {
  CHECK(transform(Words{1, 0, 0, 0}, [](Span<uint32_t> v) {
          Random random{v[0]};
          Random saved = random;
          const UVec2 pair{random.next(), random.next()};
          if_(v[0] == 1, [&] { random = saved; });
          v[1] = pair.x;
          v[2] = pair.y;
          v[3] = random.next();
        }) == Words{1, 4, 13, 4});
}

TEST_CASE("a subexpression is recorded once, and temporaries are not variables") {
  const Words words = native(Kernel({}, [](Span<float> v) {
    const Float product = v[0] * v[1];
    if_(product > 0, [&] { v[2] = product + product; });
    for_(0, 4, [&](Int i) { v[i] += product; });
  }));
  CHECK(count(words, spv::OpFMul) == 1);
  CHECK(count(words, spv::OpVariable) == 2);  // the buffer and the loop's counter
}

TEST_CASE("a value used outside its body, kernel or thread is an error that names both places") {
  std::unique_ptr<Int> kept;
  const int made = __LINE__ + 1;
  const auto make = [&](const Span<int>& v) { kept = std::make_unique<Int>(v[0] + 1); };
  const auto use = [&] { return *kept * 2; };
  const auto names_both = [&](const std::string& message, const char* why) {
    CHECK_THAT(message,
               ContainsSubstring(line_of(made)) && ContainsSubstring(line_of(made + 1)) && ContainsSubstring(why));
  };
  const auto error_of_use = [&]() -> std::string {
    try {
      use();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };

  names_both(trace_error([&](Span<int> v) {
               if_(v[1] > 0, [&] { make(v); });
               use();
             }),
             "after its body has ended");
  names_both(trace_error([&](Span<int> v) {
               for_(0, 2, [&](Int) { make(v); });
               for_(0, 2, [&](Int) { v[0] = use(); });
             }),
             "after its body has ended");
  names_both(trace_error([&](Span<int>) { use(); }), "another kernel");
  names_both(error_of_use(), "outside a kernel");
  const Kernel outer({}, [&](Span<int> v) {
    make(v);
    std::string in_thread;
    std::thread([&] { in_thread = error_of_use(); }).join();
    names_both(in_thread, "outside a kernel");
    names_both(trace_error([&](Span<int>) { use(); }), "another kernel");
    v[0] = use();
  });
}

TEST_CASE("values pushed into a vector in a body cannot be used after it") {
  CHECK_THAT(trace_error([](Span<int> v) {
               std::vector<Int> all;
               if_(v[0] > 0, [&] { all.push_back(v[1]); });
               v[0] = all[0];
             }),
             ContainsSubstring("after its body has ended"));
}

TEST_CASE("standard containers and algorithms hold traced values") {
  CHECK(transform(Ints{1, 2, 3, 0}, [](Span<int> v) {
          std::vector<Int> all;
          for (int i = 0; i < 3; ++i) all.push_back(v[i]);
          std::reverse(all.begin(), all.end());
          v[0] = *(all.begin() + 1) * all.front();
          v[3] = std::accumulate(all.begin(), all.end(), Int(0));
        }) == Ints{6, 2, 3, 6});
}

TEST_CASE("a host number takes the traced operand's type, and must fit it") {
  const Words words = native(Kernel({}, [](Span<half> v) { v[0] = 2 * v[0] * 0.5; }));
  CHECK(count(words, spv::OpFConvert) == 0);
  CHECK(count(words, spv::OpTypeFloat) == 1);

  const std::string message = trace_error([](Span<int> v) { if_(UInt(v[0]) < -1, [&] { v[0] = 0; }); });
  CHECK_THAT(message, ContainsSubstring(line_of(__LINE__ - 1)) && ContainsSubstring("-1 is out of range for uint"));
  CHECK_THAT(trace_error([](Span<int> v) { Half(v[0]) * 1e6; }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { Half(v[0]) + 1e-10; }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { v[0] = 0x80000000; }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { Int8(v[0]) + Int8(-129); }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { UInt8(v[0]) + UInt8(256); }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int>) { Var<e2m1>(7); }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { v[-1] = 0; }), ContainsSubstring("out of range"));
  CHECK_THAT(trace_error([](Span<int> v) { v[0] <<= 32; }), ContainsSubstring("shift count 32"));
  CHECK(transform(Ints{0, 0, 0}, [](Span<int> v) {
          v[0] = Int(Int8(v[0]) + Int8(-128));
          v[1] = Int(UInt8(v[1]) + UInt8(255));
          v[2] = INT32_MIN;
        }) == Ints{-128, 255, INT32_MIN});
}

TEST_CASE("indices and shift counts take any integer type") {
  Ints values(201);
  values[0] = 200;
  values[1] = 3;
  const Ints result = transform(values, [](Span<int> v) {
    v[UInt8(v[0])] = 1;
    v[Int64(v[1])] = v[0] >> UInt8(v[1]);
    v[Int16(v[1]) + 1] = v[0] << UInt64(v[1]);
    v[size_t{5}] = 1 << v[1];
  });
  CHECK(Ints{result[200], result[3], result[4], result[5]} == Ints{1, 25, 1600, 8});
}

namespace {

/// Applies each integer operator to pairs of values, on the device and on the host.
template <class T>
void check_integer_operators() {
  const auto compute = [](const auto& a, const auto& b, const auto& put) {
    put(a + b), put(a - b), put(a * b), put(a / b), put(a % b), put(a & b), put(a | b), put(a ^ b), put(~a), put(-a);
    put(a << 1), put(a >> 2), put(a < b), put(a <= b), put(a > b), put(a >= b), put(a == b), put(a != b);
  };
  std::vector<T> values = {T(-7), T(3), T(11), T(-4), T(9), T(9)};
  std::vector<T> expected = values;
  for (int i = 0; i < 6; i += 2)
    compute(values[i], values[i + 1], [&](auto x) { expected.push_back(static_cast<T>(x)); });
  values.resize(expected.size());
  CHECK(transform(values, [&](Span<T> v) {
          int next = 6;
          for (int i = 0; i < 6; i += 2) compute(v[i], v[i + 1], [&](const auto& x) { v[next++] = Var<T>(x); });
        }) == expected);
}

}  // namespace

TEST_CASE("integer operators mean what they do in C++") {
  check_integer_operators<int8_t>();
  check_integer_operators<uint8_t>();
  check_integer_operators<int16_t>();
  check_integer_operators<int32_t>();
  check_integer_operators<uint32_t>();
  check_integer_operators<int64_t>();
  check_integer_operators<uint64_t>();
}

TEST_CASE("a NaN is unequal to everything, and not ordered") {
  const Floats result = transform(Floats{-1, 0, 0, 0}, [](Span<float> v) {
    const Float nan = bitcast<float>(bitcast<uint32_t>(v[0]) | 0x7fc00000);
    v[1] = Float(nan != 1);
    v[2] = Float(nan == 1);
    v[3] = Float(nan < 1 || nan >= 1);
  });
  CHECK(result == Floats{-1, 1, 0, 0});
}

TEST_CASE("components and swizzles are places within a vector") {
  const std::vector<ivec4> result = transform(std::vector<ivec4>{{1, 2, 3, 4}, {}, {}, {}, {}}, [](Span<ivec4> v) {
    IVec4 local = v[0];
    v[1] = local["wzyx"];
    local["zx"] *= 10;
    local["yw"].y = -1;
    local["ba"][v[0].x - 1] += 5;
    v[2] = local;
    v[3]["xyz"] = {v[0]["ww"], local[v[0].y]};
    v[3]["xy"] = v[3]["yz"];
    v[4] = v[0].y * (v[0] + 1) - IVec4(v[0]["x"]);
    v[4][v[0].z] = (v[0] * 2)["yx"].x;
  });
  CHECK(result == std::vector<ivec4>{{1, 2, 3, 4}, {4, 3, 2, 1}, {10, 2, 35, -1}, {4, 35, 35, 0}, {3, 5, 7, 4}});
  CHECK_THAT(trace_error([](Span<int>) {
               Vec3 v;
               v["xx"] = Vec2(1, 2);
             }),
             ContainsSubstring("repeats a component"));
  CHECK_THAT(trace_error([](Span<int>) {
               Vec3 v;
               v[3] = 1;
             }),
             ContainsSubstring("index 3 is out of range"));
}

TEST_CASE("== on vectors gives one Bool, and the orderings give one for each component") {
  CHECK(transform(Ints{1, 2, 0, 0, 0, 0, 0}, [](Span<int> v) {
          const IVec2 a(v[0], v[1]), b(v[0], 5);
          v[2] = Int(a == b) + 2 * Int(a != b) + 4 * Int(a == ivec2{1, 2});
          v[3] = Int(any_of(a < b)) + 2 * Int(all_of(a < b)) + 4 * Int(any_of(equal(a, b)));
          const IVec2 chosen = select(a < b, a, -1);
          v[4] = chosen.x;
          v[5] = chosen.y;
          v[6] = Int(all_of((0 < a) & !(a > 2)));
        }) == Ints{1, 2, 6, 5, -1, 2, 1});
}

TEST_CASE("matrices multiply as in linear algebra") {
  const Floats result = transform(Floats{1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 0, 0, 0}, [](Span<float> v) {
    const Mat<float, 3, 2> m(v[0], v[1], Vec2(v[2], v[3]), v[4], v[5]);
    const Vec2 column = m * Vec3(1, 0, -1);
    const Vec3 row = Vec2(1, 1) * m;
    Mat2 square = m * transpose(m);
    square *= Mat2(2);
    square[1][0] += 1;
    Vec2 point(1, 0);
    point *= square * 0.5;
    v[6] = column.x, v[7] = column.y, v[8] = row.z, v[9] = square[0].x, v[10] = square[1].x;
    v[11] = point.y, v[12] = determinant(Mat2(m[0], m[1])),
    v[13] = (inverse(Mat2(v[1])) * outer_product(column, column))[1].y;
  });
  check_near(result, Floats{1, 2, 3, 4, 5, 6, -4, -4, 11, 70, 89, 44.5, -2, 8}, 1e-5);
}

TEST_CASE("host vectors and matrices mix with traced values") {
  const vec2 host{1, 2};
  const mat2 shear{{{1, 0}, {3, 1}}};
  CHECK(transform(Floats{4, 0, 0, 0, 0}, [&](Span<float> v) {
          const Vec2 p = host * v[0] + (v[0] - host) / host;
          v[1] = dot(host, p);
          v[2] = (shear * p).x;
          v[3] = (p * shear).y;
          v[4] = (shear * Mat2(v[0]) * host).x;
        }) == Floats{4, 25, 34, 30, 28});
}

TEST_CASE("an array is a value") {
  CHECK(transform(Ints{1, 0, 0, 0}, [](Span<int> v) {
          Var<std::array<int, 3>> a = {10, v[0], 30};
          const auto before = a;
          a[v[0]] = 7;
          v[1] = before[v[0]];
          v[2] = a[1] + a[2];
          v[3] = Int(a == before) + 2 * Int(a == std::array{10, 7, 30});
        }) == Ints{1, 1, 37, 2});
}

TEST_CASE("kernels are traced independently, on several threads and inside one another") {
  const auto trace = [](int factor) {
    return Kernel({}, [&](Span<int> v) { for_(0, 4, [&](Int i) { v[i] *= factor; }); }).spirv(Target::vulkan(1, 3));
  };
  std::vector<Words> results(4);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      for (int repeat = 0; repeat < 50; ++repeat) results[i] = trace(i + 2);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4; ++i) CHECK(results[i] == trace(i + 2));

  CHECK(transform(Ints{1}, [&](Span<int> v) {
          if_(v[0] > 0, [&] {
            CHECK(trace(2) == results[0]);
            v[0] += 1;
          });
        }) == Ints{2});
}
