#include "random/comparison.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "random/types.hpp"
#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"
#include "support/spirv_tools.hpp"

namespace spvdsl::test::random {
namespace {

using Words = std::vector<uint32_t>;

Words compiled_by_glslc(const std::string& source) {
  const ProcessResult result = run_process(
      {spirv_tools_dir() / "glslc", "-fshader-stage=compute", "--target-env=vulkan1.2", "-DPEER", "-", "-o", "-"},
      {.input = source});
  if (result.status != 0) throw std::runtime_error(result.err);
  Words words(result.out.size() / sizeof(uint32_t));
  std::memcpy(words.data(), result.out.data(), words.size() * sizeof(uint32_t));
  return words;
}

Words lane_inputs() {
  Dice dice(0);
  Words words(size_t{4} * lanes);
  for (uint32_t& word : words) {
    word = dice.any<uint32_t>(
        {dice.below(4), dice.below(9), ~dice.below(3), 1U << 31, static_cast<uint32_t>(dice.bits())});
  }
  return words;
}

Words hashes_from(const Device& device, const Words& spirv, size_t programs, std::vector<SpecValue> constants) {
  if (const std::string errors = validation_errors(spirv); !errors.empty()) throw std::runtime_error(errors);
  // A compiler may drop the constants and the buffers that nothing uses.
  const Reflection interface = reflect(spirv);
  std::erase_if(constants, [&](const SpecValue& given) {
    return std::ranges::count(interface.spec_constants, given.id(), &Reflection::SpecConstant::id) == 0;
  });
  Buffer<uint32_t> inputs(device, lane_inputs()), hashes(device, programs * lanes);
  Buffer<std::byte> buffers[] = {inputs.as<std::byte>(), hashes.as<std::byte>(), {device, scratch_bytes}};
  std::vector<Argument> arguments;
  for (int i = 0; i < 3; ++i) {
    if (std::ranges::count(interface.bindings, i, &Reflection::Binding::binding) != 0)
      arguments.emplace_back(i, buffers[i]);
  }
  device.run(Precompiled(spirv), {.specialize = constants}, Groups(1), arguments);
  return hashes.download();
}

/// With its calls inlined and its counted loops unrolled. Each pass meets the phis that the one before it left.
Module expanded(const Module& source) {
  using namespace detail;
  ir::Module module = *source.ir();
  const auto all = [&](spv::Op op) {
    std::vector<ir::Value> found;
    for (const ir::FunctionId function : module.reachable_functions()) {
      module.walk(module[function].body, [&](ir::Value id) {
        if (module[id].op() == op) found.push_back(id);
      });
    }
    return found;
  };
  const auto simplify = [&] {
    ir::verify(module);
    passes::promote_variables(module);
    ir::verify(module);
    passes::number_values(module);
    ir::verify(module);
    passes::remove_dead_code(module);
  };
  passes::promote_variables(module);
  passes::inline_calls(module, all(spv::OpFunctionCall));
  simplify();
  passes::unroll_loops(module, all(spv::OpLoopMerge), 2000);
  simplify();
  return Module(std::move(module));
}

/// Past the statement or the block that starts on a line; the line itself if none does.
size_t end_of_statement(const std::vector<std::string>& lines, size_t first) {
  const std::string& head = lines[first];
  if (head[head.find_first_not_of(' ')] == '}' || (!head.ends_with(';') && !head.ends_with('{'))) return first;
  size_t end = first;
  for (ptrdiff_t open = 0; end == first || open > 0; ++end) {
    open += std::ranges::count(lines[end], '{') - std::ranges::count(lines[end], '}');
  }
  return end;
}

std::vector<Disagreement> compare_hashes(std::span<const Program> programs, const std::array<Words, 4>& hashes) {
  std::vector<Disagreement> found;
  for (size_t i = 0; i < programs.size(); ++i) {
    std::array<std::string, 4> lists;
    for (size_t way = 0; way < lists.size(); ++way) {
      for (const uint32_t hash : std::span(hashes[way]).subspan(i * lanes, lanes))
        lists[way] += ' ' + std::to_string(hash);
    }
    const auto& [peer, plain, optimized, inlined] = lists;
    if (peer == plain && peer == optimized && peer == inlined) continue;
    std::string odd = plain == optimized ? "glslc" : peer == plain ? "-O" : peer == optimized ? "-O0" : "each";
    if (peer == plain && peer == optimized) odd = "expanded";
    found.push_back(
        {odd + " differs",
         "glslc   " + peer + "\n-O0     " + plain + "\n-O      " + optimized + "\nexpanded" + inlined + '\n',
         {programs[i]}});
  }
  return found;
}

std::vector<SpecValue> constants_of(std::span<const Program> programs) {
  std::vector<SpecValue> constants;
  for (const Program& each : programs) constants.insert(constants.end(), each.constants.begin(), each.constants.end());
  return constants;
}

}  // namespace

std::vector<Disagreement> compare_compilers(const Device& device, std::span<const Program> programs) {
  const std::string source = shader_of(programs);
  const std::vector<SpecValue> constants = constants_of(programs);
  const Target target = Target::vulkan(1, 1 + programs.front().seed / most_programs % 2);
  const char* step = "our compile";
  try {
    const Module module = glsl::compile(source);
    step = "glslc";
    const Words peer = hashes_from(device, compiled_by_glslc(source), programs.size(), {});
    // The driver specialises the first, and we the second.
    step = "-O0";
    const Words plain = hashes_from(device, module.spirv(target), programs.size(), constants);
    step = "-O";
    const Words optimized =
        hashes_from(device, module.spirv(target, {.optimize = true, .specialize = constants}), programs.size(), {});
    // Specialising copies the module, and so takes its phis through a Rewriter.
    step = "expanding";
    const Module with_phis = expanded(module);
    if (const std::string fault = round_trip_fault(with_phis); !fault.empty()) throw std::runtime_error(fault);
    const Words inlined = hashes_from(device, with_phis.spirv(target, {.specialize = constants}), programs.size(), {});
    return compare_hashes(programs, {peer, plain, optimized, inlined});
  } catch (const std::runtime_error& error) {
    return {{std::string(step) + " failed", error.what() + std::string("\n"), {programs.begin(), programs.end()}}};
  }
}

std::vector<Disagreement> compare_lowerings(const Device& device, std::span<const Program> programs) {
  const std::vector<std::vector<const char*>> choices = {
      {"optional"},       {"float16", "int8", "int16"}, {"narrow-storage", "int64"}, {"float16"},
      {"int16", "int64"}, {"int8", "narrow-storage"},   {"int16", "narrow-storage"}};
  const uint64_t batch = programs.front().seed / lowered_together;
  Target target = Target::vulkan(1, 1 + (batch / 2 % 2));
  const char* step = "our compile";
  try {
    const Module module = glsl::compile(shader_of(programs));
    const EmitOptions options{.optimize = batch % 2 == 0, .specialize = constants_of(programs)};
    // Lowering asks for the values of some constants, so those that are not given are fixed too.
    const auto hashes = [&] {
      const Words words = detail::compile_for_launch(*module.ir(), target, options, {.fix_all_constants = true}).words;
      return hashes_from(device, words, programs.size(), {});
    };
    step = "native";
    const Words native = hashes();
    step = "lowering";
    for (const char* family : choices[batch % choices.size()]) target = target.lowering(family);
    const Words lowered = hashes();
    std::vector<Disagreement> found;
    for (size_t i = 0; i < programs.size(); ++i) {
      const auto part = [&](const Words& all) { return std::span(all).subspan(i * lanes, lanes); };
      if (!std::ranges::equal(part(native), part(lowered))) found.push_back({"lowered differs", "", {programs[i]}});
    }
    return found;
  } catch (const std::runtime_error& error) {
    return {{std::string(step) + " failed", error.what() + std::string("\n"), {programs.begin(), programs.end()}}};
  }
}

std::vector<Disagreement> disagreements(Comparison compare, const Device& device, std::span<const Program> programs) {
  std::vector<Disagreement> whole = compare(device, programs);
  if (whole.empty() || whole[0].programs.size() == 1) return whole;
  std::vector<Disagreement> halves = disagreements(compare, device, programs.first(programs.size() / 2));
  std::ranges::move(disagreements(compare, device, programs.subspan(programs.size() / 2)), std::back_inserter(halves));
  return halves.empty() ? whole : halves;
}

Disagreement reduced(Comparison compare, const Device& device, Disagreement found) {
  // Any mistake makes our compile fail, so there would be no telling the first from a new one.
  if (found.kind == "our compile failed" || found.programs.size() > 1) return found;
  for (size_t first = found.programs[0].lines.size(); first-- > 0;) {
    Program smaller = found.programs[0];
    const size_t end = end_of_statement(smaller.lines, first);
    if (end == first) continue;
    smaller.lines.erase(smaller.lines.begin() + first, smaller.lines.begin() + end);
    const std::vector<Disagreement> again = compare(device, {&smaller, 1});
    if (!again.empty() && again[0].kind == found.kind) found = again[0];
  }
  return found;
}

}  // namespace spvdsl::test::random
