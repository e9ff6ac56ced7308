// A product of int8 matrices by packed dot products, once as the device likes and once lowered to plain arithmetic.
#include "common.hpp"

using namespace spvdsl;

namespace {

using Bytes4 = vec<int8_t, 4>;

/// c = a * b. The columns of b are stored one after another, so that both factors run along k.
void multiply(UInt m, UInt n, UInt quads, Span<const Bytes4> a, Span<const Bytes4> b_columns, Span<int32_t> c) {
  UInt row = global_id().y, column = global_id().x;
  return_if(row >= m || column >= n);
  Int sum = 0;
  for_(0, quads, [&](UInt i) { sum = add_sat(dot(a[row * quads + i], b_columns[column * quads + i]), sum); });
  c[row * n + column] = sum;
}

}  // namespace

int main() {
  return example::run([](const Device& gpu) {
    constexpr uint32_t m = 70, n = 45, k = 512;
    const auto as = example::converted<int8_t>(example::random_floats(m * k, 1, -128.9f, 127.9f));
    const auto bs = example::converted<int8_t>(example::random_floats(k * n, 2, -128.9f, 127.9f));
    std::vector<int8_t> columns(bs.size());
    for (size_t i = 0; i < bs.size(); ++i) columns[i % n * k + i / n] = bs[i];
    const auto a = Buffer(gpu, as).as<Bytes4>(), b = Buffer(gpu, columns).as<Bytes4>();

    std::printf("the driver says that dot products are %saccelerated\n",
                gpu.info().accelerated_integer_dot ? "" : "not ");
    const Kernel kernel({.workgroup = {8, 8}}, multiply);
    for (const Lowering lowering : {Lowering::where_needed, Lowering::always}) {
      Buffer<int32_t> c(gpu, m * n);
      example::print_report(gpu.prepare(kernel, {.lowering = lowering}));
      gpu.run(kernel, {.lowering = lowering}, Threads(n, m), m, n, k / 4, a, b, c);
      example::expect_close("int8 product", c.download(), example::host_product(as, bs, m, n, k), 0);
    }
  });
}
