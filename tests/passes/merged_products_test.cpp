// Products of cooperative vectors that share their weights are merged, and only where that changes no result.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>

#include "passes/shader.hpp"
#include "spvdsl/passes/lower/matrix/gather_products.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr int width = 16, layer_size = width * (width + 2), vectors = 6;

Shader network_shader(const char* body) {
  return Shader(std::string(R"(
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Layers { float16_t layers[]; };
    layout(binding = 1) buffer Inputs { float16_t inputs[]; };
    layout(binding = 2) buffer Outputs { float16_t outputs[]; };
    #define V coopvecNV<float16_t, 16>
    const int f16 = gl_ComponentTypeFloat16NV;
    V load(uint i) { V x; coopVecLoadNV(x, inputs, 32 * i); return x; }
    void store(uint i, V x) { coopVecStoreNV(x, outputs, 32 * i); }
    V layer(uint l, V x) {
      coopVecMatMulAddNV(x, x, f16, layers, 576 * l, f16, layers, 576 * l + 512, f16, 16, 16, 0, false, 32);
      return max(x, V(0));
    }
    V turned(V x) { coopVecMatMulNV(x, x, f16, layers, 0, f16, 16, 16, 1, false, 32); return x; }
    V turned(V x, uint bias) {
      coopVecMatMulAddNV(x, x, f16, layers, 0, f16, layers, 512 + 32 * bias, f16, 16, 16, 1, false, 32);
      return x;
    }
    void main() {)") +
                body + "}");
}

/// The shader's functions on the host. A layer is its weights and then two biases.
struct HostNetwork {
  using Vector = std::vector<double>;

  Vector load(int i) const { return {inputs.begin() + (width * i), inputs.begin() + (width * (i + 1))}; }
  void store(int i, const Vector& x) { std::ranges::copy(x, (is_in_place ? inputs : outputs).begin() + (width * i)); }
  Vector layer(int l, const Vector& x) const {
    Vector y(width);
    for (int row = 0; row < width; ++row) {
      y[row] = layers[(layer_size * l) + (width * width) + row];
      for (int k = 0; k < width; ++k) y[row] += layers[(layer_size * l) + (width * row) + k] * x[k];
      y[row] = std::max(y[row], 0.0);
    }
    return y;
  }
  Vector turned(const Vector& x, int bias = -1) const {
    Vector y(width);
    for (int row = 0; row < width; ++row) {
      y[row] = bias < 0 ? 0 : layers[(width * (width + bias)) + row];
      for (int k = 0; k < width; ++k) y[row] += layers[(width * k) + row] * x[k];
    }
    return y;
  }

  Vector layers, inputs, outputs;
  bool is_in_place;
};

struct Program {
  const char* body;
  bool merges;
  void (*on_host)(HostNetwork&);
  /// The inputs and the outputs are one buffer.
  bool is_in_place = false;
};

constexpr const char* each_feeds_next = "for (uint s = 0; s < 2; ++s) store(s + 1, layer(0, load(s)));";
void feed_next(HostNetwork& n) {
  for (int s = 0; s < 2; ++s) n.store(s + 1, n.layer(0, n.load(s)));
}

const Program programs[] = {
    {"for (uint s = 0; s < 2; ++s) { V x = load(s); for (uint l = 0; l < 2; ++l) x = layer(l, x); store(s, x); }", true,
     [](HostNetwork& n) {
       for (int s = 0; s < 2; ++s) n.store(s, n.layer(1, n.layer(0, n.load(s))));
     }},
    {"V x[5]; for (uint s = 0; s < 5; ++s) x[s] = load(s);"
     "for (uint l = 0; l < 2; ++l) for (uint s = 0; s < 5; ++s) x[s] = layer(l, x[s]);"
     "for (uint s = 0; s < 5; ++s) store(s, x[s]);",
     true,
     [](HostNetwork& n) {
       for (int s = 0; s < 5; ++s) n.store(s, n.layer(1, n.layer(0, n.load(s))));
     }},
    {"store(0, turned(load(0), 0)); store(1, turned(load(1))); store(2, turned(load(2), 1));", true,
     [](HostNetwork& n) {
       for (int s = 0; s < 3; ++s) n.store(s, n.turned(n.load(s), s == 1 ? -1 : s / 2));
     }},
    {each_feeds_next, true, feed_next},
    {each_feeds_next, false, feed_next, true},
    {"store(0, turned(turned(load(0))));", false, [](HostNetwork& n) { n.store(0, n.turned(n.turned(n.load(0)))); }},
    {"V x = load(0), y = turned(x); layers[3] = 7.0hf; store(0, turned(x) - y + x);", false,
     [](HostNetwork& n) {
       HostNetwork::Vector x = n.load(0);
       x[3] += (7 - n.layers[3]) * x[0];
       n.store(0, x);
     }},
    {"V y = turned(load(0)); if (inputs[0] != 0.0hf) return; outputs[0] = 9.0hf; V x;"
     "coopVecLoadNV(x, outputs, 0); store(1, turned(x) + y);",
     false, [](HostNetwork&) {}},
};

bool is_gathered(const Module& module, bool buffers_overlap) {
  detail::ir::Module plain = *module.ir();
  detail::passes::promote_variables(plain);
  detail::passes::number_values(plain);
  return detail::passes::gather_products(plain, {.subgroup_size = 8}, buffers_overlap).has_value();
}

}  // namespace

TEST_CASE("products are gathered unless one must wait for another, and give the host's results", "[subgroups]") {
  const Program& program = programs[GENERATE(range(size_t{0}, std::size(programs)))];
  INFO(program.body << (program.is_in_place ? " in place" : ""));
  const Module module = network_shader(program.body).compile();
  CHECK(is_gathered(module, program.is_in_place) == program.merges);

  Dice dice(1);
  HostNetwork host{dice.numbers(2 * layer_size, -1, 1), dice.numbers(vectors * width, -2, 2),
                   dice.numbers(vectors * width, -2, 2), program.is_in_place};
  host.inputs[0] = 2;
  const auto on_device = [](const std::vector<double>& numbers) {
    return Buffer<std::byte>(device(), Memory(scalars::f16, numbers).bytes);
  };
  Buffer<std::byte> layers = on_device(host.layers), inputs = on_device(host.inputs);
  Buffer<std::byte> separate = on_device(host.outputs);
  Buffer<std::byte>& outputs = program.is_in_place ? inputs : separate;
  device().run(module, {.lowering = Lowering::always}, Groups(1), {{0, layers}, {1, inputs}, {2, outputs}});
  program.on_host(host);
  Memory after(0);
  after.bytes = outputs.download();
  CHECK(after.numbers(scalars::f16, host.outputs.size()) == (program.is_in_place ? host.inputs : host.outputs));
}

TEST_CASE("merged products read their weights in one loop") {
  const auto loops = [](const char* body) {
    const KernelReport report = device().prepare(network_shader(body).compile(), {.lowering = Lowering::always});
    return count_of(report.spirv, spv::OpLoopMerge);
  };
  CHECK(loops("store(0, layer(0, load(0))); store(1, layer(0, load(1)));") <
        loops("store(0, layer(0, load(0))); store(1, layer(1, load(1)));"));
}
