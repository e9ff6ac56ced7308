// Quad votes, split barriers, derivatives and clocks.
#include "dsl/helpers.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("a quad votes among its active invocations", "[subgroups]") {
  // The quads have every mixture of absent (0), false (1) and true (2).
  Words votes, expected;
  for (uint32_t quad = 0; quad < 96; ++quad) {
    const Words four{quad % 3, quad / 3 % 3, quad / 9 % 3, quad / 27 % 3};
    const uint32_t outcome =
        4 + (std::ranges::count(four, 1U) == 0 ? 2 : 0) + (std::ranges::count(four, 2U) != 0 ? 1 : 0);
    for (const uint32_t each : four) {
      votes.push_back(each);
      expected.push_back(each == 0 ? 0 : outcome);
    }
  }
  const Kernel kernel({.subgroups = 1}, [](Span<uint32_t> v) {
    auto& vote = v[(group_id().x * subgroup_size()) + subgroup_invocation_id()];
    if_(vote != 0, [&] { vote = 4 + (2 * UInt(subgroup_quad_all(vote == 2))) + UInt(subgroup_quad_any(vote == 2)); });
  });
  const Features masked = GENERATE(Features{}, Features{Feature::subgroup_ballot});
  Buffer buffer(device(), votes);
  device().run(kernel, {.masked = masked}, Groups(votes.size() / device().target().subgroup_size), buffer);
  CHECK(buffer.download() == expected);
}

TEST_CASE("the halves of a barrier hand shared memory over") {
  const bool has_orders = GENERATE(false, true);
  const Kernel kernel({.workgroup = {64}}, [&](Span<uint32_t> v) {
    Shared<uint32_t> slots(64);
    const UInt i = local_id().x;
    slots[i] = i * i;
    has_orders ? control_barrier_arrive(Scope::workgroup, {Scope::workgroup, Storage::shared, Semantics::release})
               : control_barrier_arrive();
    v[i] = 1000 * i;
    has_orders ? control_barrier_wait(Scope::workgroup, {Scope::workgroup, Storage::shared, Semantics::acquire})
               : control_barrier_wait();
    v[i] += slots[63 - i];
  });
  Words expected;
  for (uint32_t i = 0; i < 64; ++i) expected.push_back((1000 * i) + ((63 - i) * (63 - i)));
  Buffer<uint32_t> out(device(), 64);
  device().run(kernel, {.sanitize = has_orders}, Groups(1), out);
  CHECK(out.download() == expected);
}

TEST_CASE("arriving cannot acquire, and waiting cannot release") {
  const MemoryOrder both{Scope::workgroup, Storage::shared, Semantics::acquire_release};
  CHECK_THAT(trace_error([&](Span<int32_t>) { control_barrier_arrive(Scope::workgroup, both); }),
             ContainsSubstring("cannot acquire"));
  CHECK_THAT(trace_error([&](Span<int32_t>) { control_barrier_wait(Scope::workgroup, both); }),
             ContainsSubstring("cannot release"));
}

TEST_CASE("derivatives are differences within a square of invocations") {
  const DerivativeGroups groups = GENERATE(DerivativeGroups::quads, DerivativeGroups::linear);
  const Kernel kernel({.workgroup = {4, 4}, .derivatives = groups}, [](Span<const float> in, Span<float> out) {
    const UInt i = local_invocation_index();
    const Float x = in[i];
    // The coarse forms may take either row or column, so they get a plane.
    const Float plane = in[16 + i];
    const Float each[] = {dfdx_fine(x),        dfdy_fine(Vec2(0, x)).y, Float(fwidth_fine(Half(x))), dfdx(plane),
                          dfdy(plane),         fwidth(plane),           dfdx_coarse(plane),          dfdy_coarse(plane),
                          fwidth_coarse(plane)};
    for (uint32_t k = 0; k < 9; ++k) out[(9 * i) + k] = each[k];
  });
  native(kernel);
  const uint32_t down = groups == DerivativeGroups::quads ? 4 : 2;
  Floats values(32), expected;
  for (uint32_t i = 0; i < 16; ++i) {
    values[i] = static_cast<float>(i * i * i % 23);
    values[16 + i] = ((i & 1) != 0 ? 3.0F : 0.0F) - ((i & down) != 0 ? 5.0F : 0.0F);
  }
  for (uint32_t i = 0; i < 16; ++i) {
    const float across = values[i | 1] - values[i & ~1U], downward = values[i | down] - values[i & ~down];
    expected.insert(expected.end(), {across, downward, std::abs(across) + std::abs(downward), 3, -5, 8, 3, -5, 8});
  }
  Buffer<float> out(device(), expected.size());
  try {
    device().run(kernel, Groups(1), Buffer(device(), values), out);
  } catch (const Error& error) {
    CHECK_THAT(error.what(), ContainsSubstring("needs SPV_KHR_compute_shader_derivatives, which is not available"));
    CHECK(device().info().name.find("llvmpipe") == std::string::npos);
    return;
  }
  CHECK(out.download() == expected);
}

TEST_CASE("a derivative needs groups that fit the workgroup") {
  const auto slope = [](Span<int32_t> v) { v[0] = Int(dfdx(Float(v[1]))); };
  CHECK_THAT(trace_error(slope, {.workgroup = {4}}), ContainsSubstring("needs KernelOptions::derivatives"));
  CHECK_THAT(trace_error(slope, {.workgroup = {4}, .derivatives = DerivativeGroups::quads}), ContainsSubstring("even"));
  CHECK_THAT(trace_error(slope, {.workgroup = {6}, .derivatives = DerivativeGroups::linear}),
             ContainsSubstring("multiple of 4"));
  native(Kernel({.subgroups = 2, .derivatives = DerivativeGroups::linear}, slope));
}

TEST_CASE("each clock advances across work, or is refused by name") {
  const Feature feature = GENERATE(Feature::subgroup_clock, Feature::device_clock);
  const Kernel kernel({}, [&](Span<uint32_t> v) {
    const bool is_own = feature == Feature::subgroup_clock;
    const UInt64 before = is_own ? shader_clock() : clock_realtime();
    for_(0, 10000, [&] { atomic_add(v[0], 1); });
    const UInt64 after = bitcast<uint64_t>(is_own ? clock2x32() : clock_realtime2x32());
    v[1] = UInt(after > before);
    v[2] = UInt(device_index());
  });
  Buffer buffer(device(), Words{0, 0, 7});
  CHECK_THROWS_WITH(device().run(kernel, {.masked = {feature}}, Groups(1), buffer),
                    ContainsSubstring(to_string(feature)));
  if (!device().target().features.has(feature)) return;
  device().run(kernel, Groups(1), buffer);
  CHECK(buffer.download() == Words{10000, 1, 0});
}
