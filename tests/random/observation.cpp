#include "random/observation.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "random/program.hpp"
#include "random/types.hpp"
#include "spvdsl/analysis/ranges.hpp"
#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::test::random {
namespace {

namespace ir = detail::ir;
using detail::analysis::Across;

/// One execution of one instruction. `instance` is a hash of the calls and iterations that led to it.
struct Sighting {
  uint32_t claim, instance, low, high;
};

/// Each invocation has a page of the log. Its first entry holds the number of entries and the subgroup.
constexpr uint32_t page_entries = 1U << 13U;

/// Adds the instructions that write the log.
class Recorder {
 public:
  Recorder(ir::Module& module, const std::vector<Claim>& claims, uint32_t invocations)
      : module_(module), b_(module), invocations_(invocations), claims_(claims) {
    for (uint32_t i = 0; i < claims.size(); ++i) claims_of_[claims[i].value.index].push_back(i);
    const ir::Member entries{module.runtime_array(entry_type_, 16), module.add_text("entries"), 0};
    log_ =
        b_.global(module.structure({module.add_text("Log"), {entries}, true}), spv::StorageClassStorageBuffer, "log");
    module.decorate(log_, spv::DecorationDescriptorSet, {ir::literal(0)});
    module.decorate(log_, spv::DecorationBinding, {ir::literal(binding)});
  }

  const uint32_t binding = 8;

  void run() {
    for (const ir::FunctionId function : module_.reachable_functions()) record(module_[function].body);
    // A new entry point writes the head of the page, however the old one returns.
    const ir::FunctionId program =
        std::exchange(module_.header.entry, module_.add_function("observe", ir::void_type, {}));
    b_.cursor = b_.end_of(module_[module_.header.entry].body);
    const auto built_in = [&](spv::BuiltIn which, ir::TypeId type) { return b_.load(b_.builtin_input(which, type)); };
    const ir::Value group = b_.extract(built_in(spv::BuiltInWorkgroupId, module_.vector(ir::uint_type, 3)), 0);
    const ir::Value index = built_in(spv::BuiltInLocalInvocationIndex, ir::uint_type);
    b_.store(page_, times(plus(times(group, invocations_), index), page_entries));
    b_.call(program, {});
    const ir::Value subgroup = built_in(spv::BuiltInSubgroupId, ir::uint_type);
    write(module_.u32(0), {b_.load(count_), subgroup, subgroup, subgroup});
  }

 private:
  ir::Value plus(ir::Value x, ir::Value y) { return b_.binary(ir::Binary::add, x, y); }
  ir::Value times(ir::Value x, uint32_t y) { return b_.binary(ir::Binary::multiply, x, module_.u32(y)); }
  ir::Value mixed(ir::Value hash, ir::Value with) {
    const ir::Value product = times(plus(hash, with), 0x9e3779b1);
    return b_.binary(ir::Binary::bit_xor, product, b_.binary(ir::Binary::shift_right, product, module_.u32(15)));
  }
  ir::Value private_word() { return b_.global(ir::uint_type, spv::StorageClassPrivate, {}, 0, module_.u32(0)); }

  void write(ir::Value entry, ir::Values words) {
    b_.store(b_.access(b_.access(log_, 0), plus(b_.load(page_), entry)), b_.construct(entry_type_, words));
  }

  void note(uint32_t number) {
    const Claim& claim = claims_[number];
    ir::Value low = module_.u32(0), high = low;
    if (claim.has_number) {
      const ir::Value part =
          module_.type_of(claim.value).is_scalar() ? claim.value : b_.extract(claim.value, claim.component);
      low = b_.convert(part, ir::uint_type);
      if (module_.type_of(part).bits == 64)
        high = b_.convert(b_.binary(ir::Binary::shift_right, part, module_.u32(32)), ir::uint_type);
    }
    const ir::Value count = plus(b_.load(count_), module_.u32(1));
    b_.store(count_, count);
    write(b_.binary(ir::Binary::bit_and, count, module_.u32(page_entries - 1)),
          {module_.u32(number), b_.load(instance_), low, high});
  }

  ir::Cursor behind_phis(ir::RegionId region, ir::Value after) const {
    for (ir::Value phi = after ? ir::next_phi(module_, after) : ir::first_parameter(module_, region); phi;
         phi = ir::next_phi(module_, phi)) {
      after = phi;
    }
    return {region, after};
  }

  // Whatever is put behind an instruction goes before what was put there earlier, so the notes come first.
  void record(ir::RegionId region) {
    std::vector<ir::Value> instructions;
    module_.for_each(region, [&](ir::Value id) { instructions.push_back(id); });
    for (const ir::Value id : instructions) {
      b_.cursor = behind_phis(region, id);
      for (const uint32_t claim : claims_of_[id.index]) note(claim);
    }
    for (const ir::Value id : instructions) {
      for (const ir::RegionId inner : module_.regions_of(id)) {
        if (inner) record(inner);
      }
      if (module_[id].op() == spv::OpLoopMerge || module_[id].op() == spv::OpFunctionCall) {
        ir::Value previous;
        for (ir::Value each = module_[region].first; each != id; each = module_[each].next) previous = each;
        name_instances(region, previous, id);
      }
    }
  }

  void name_instances(ir::RegionId region, ir::Value previous, ir::Value id) {
    b_.cursor = {region, previous};
    const ir::Value outer = b_.load(instance_);
    const ir::Value first = mixed(outer, module_.u32(id.index));
    b_.store(instance_, first);
    if (module_[id].op() == spv::OpLoopMerge) {
      const ir::Value iteration = b_.variable(ir::uint_type, first);
      b_.cursor = behind_phis(module_.regions_of(id)[0], {});
      b_.store(iteration, mixed(b_.load(iteration), module_.u32(1)));
      b_.store(instance_, b_.load(iteration));
    }
    b_.cursor = behind_phis(region, id);
    b_.store(instance_, outer);
  }

  ir::Module& module_;
  ir::Builder b_;
  uint32_t invocations_;
  const std::vector<Claim>& claims_;
  std::map<uint32_t, std::vector<uint32_t>> claims_of_;
  const ir::TypeId entry_type_ = module_.vector(ir::uint_type, 4);
  const ir::Value page_ = private_word(), count_ = private_word(), instance_ = private_word();
  ir::Value log_;
};

struct Invocation {
  uint32_t group, subgroup;
  std::span<const Sighting> sightings;

  /// Names the set of invocations that it belongs to.
  uint64_t member_of(Across scope) const {
    return scope == Across::dispatch ? 0 : (uint64_t{group} << 32U) + (scope == Across::subgroup ? subgroup : 0);
  }
};

Observation judge(const ir::Module& module, const std::vector<Claim>& claims,
                  const std::vector<Invocation>& invocations) {
  using Instance = std::tuple<uint32_t, uint32_t, uint64_t>;
  std::map<Instance, uint64_t> first_values;
  std::map<Instance, size_t> arrivals;
  std::map<uint32_t, std::string> contradictions;
  std::set<uint32_t> ranges, agreements;
  for (const Invocation& invocation : invocations) {
    for (const Sighting& seen : invocation.sightings) {
      const Claim& claim = claims.at(seen.claim);
      const uint64_t number = (uint64_t{seen.high} << 32U) | seen.low;
      if (claim.control != Across::nothing)
        ++arrivals[{seen.claim, seen.instance, invocation.member_of(claim.control)}];
      if (!claim.has_number) continue;
      if (!claim.range.is_all()) ranges.insert(seen.claim);
      if (!claim.range.contains(number))
        contradictions[seen.claim] = "is " + std::to_string(number) + ", out of its range";
      if (claim.agreement == Across::nothing) continue;
      const auto [first, is_new] =
          first_values.emplace(Instance{seen.claim, seen.instance, invocation.member_of(claim.agreement)}, number);
      if (!is_new) agreements.insert(seen.claim);
      if (first->second != number) contradictions[seen.claim] = "differs between invocations";
    }
  }
  for (const auto& [instance, count] : arrivals) {
    const uint32_t claim = std::get<0>(instance);
    const uint64_t set = std::get<2>(instance);
    const auto is_member = [&](const Invocation& each) { return each.member_of(claims[claim].control) == set; };
    if (count != static_cast<size_t>(std::ranges::count_if(invocations, is_member)))
      contradictions[claim] = "is reached by only some invocations";
  }
  Observation result{{}, ranges.size(), agreements.size()};
  for (const auto& [claim, what] : contradictions) {
    const ir::Value value = claims[claim].value;
    result.contradictions.push_back(std::string(ir::opcode_name(module[value].op())) + " on line " +
                                    std::to_string(module.details(value).place.line) + " " + what);
  }
  return result;
}

}  // namespace

std::vector<Claim> claims_about(const ir::Module& module) {
  const detail::analysis::Ranges ranges(module);
  const detail::analysis::Uniformity uniformity(module);
  std::vector<Claim> claims;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      const ir::Operation& operation = ir::operation_of(module, id);
      if (operation.group == ir::Group::control && operation.op() != spv::OpFunctionCall) return;
      const ir::Type type = module.type_of(id);
      const bool has_numbers = (type.of_integers() || type.of_bools()) && type.kind <= ir::Kind::vector;
      if (!has_numbers && operation.op() == spv::OpStore && uniformity.of_control(id) != Across::nothing)
        claims.push_back({.value = id, .control = uniformity.of_control(id)});
      for (uint32_t i = 0; has_numbers && i < (type.is_scalar() ? 1 : type.length); ++i) {
        const Claim claim{id, i, true, ranges.at(id, id, i), uniformity.of(id), uniformity.of_control(id)};
        if (!claim.range.is_all() || claim.agreement != Across::nothing) claims.push_back(claim);
      }
    });
  }
  return claims;
}

Observation observe(const Device& device, const ir::Module& module, const std::vector<Claim>& claims, uint32_t groups,
                    uint64_t seed) {
  uint32_t size = 1;
  for (const ir::Value axis : module.header.workgroup_size) size *= axis ? module.bits_of(axis) : 1;
  ir::Module observed = module;
  Recorder recorder(observed, claims, size);
  recorder.run();
  const std::vector<uint32_t> spirv = Module(std::move(observed)).spirv(Target::vulkan(1, 2));

  Dice dice(seed);
  std::vector<uint32_t> words(scratch_bytes / 4);
  std::generate_n(words.begin(), 1024, [&] {
    return dice.any<uint32_t>(
        {dice.below(4), dice.below(40), ~dice.below(3), 1U << 31, (1U << 31) - 1, uint32_t(dice.bits())});
  });
  Buffer<uint32_t> log(device, size_t{groups} * size * page_entries * 4);
  std::vector<Buffer<std::byte>> buffers;
  std::vector<Argument> arguments;
  const Reflection interface = reflect(spirv);
  buffers.reserve(interface.bindings.size());
  for (const Reflection::Binding& each : interface.bindings) {
    buffers.push_back(each.binding == recorder.binding ? log.as<std::byte>()
                                                       : Buffer<uint32_t>(device, words).as<std::byte>());
    arguments.emplace_back(static_cast<int>(each.binding), buffers.back());
  }
  device.run(Precompiled(spirv), Groups(groups), arguments);

  const std::vector<uint32_t> downloaded = log.download();
  std::vector<Sighting> entries(downloaded.size() / 4);
  std::memcpy(entries.data(), downloaded.data(), downloaded.size() * sizeof(uint32_t));
  std::vector<Invocation> invocations;
  for (uint32_t i = 0; i < groups * size; ++i) {
    const std::span<const Sighting> page = std::span(entries).subspan(size_t{i} * page_entries, page_entries);
    // A page that has overflowed says nothing sure about any instance.
    if (page[0].claim >= page_entries) return {};
    invocations.push_back({i / size, page[0].instance, page.subspan(1, page[0].claim)});
  }
  return judge(module, claims, invocations);
}

}  // namespace spvdsl::test::random
