// Random programs store through random indices. A first run records how far each index goes, and so tells exactly which
// lengths must fault and which must not.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <iostream>
#include <optional>

#include "random/index_program.hpp"
#include "random/seeds.hpp"
#include "random/types.hpp"
#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/passes/safety/checks/check_plan.hpp"
#include "spvdsl/passes/safety/kernel_log.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test::random;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr uint32_t first_probe_binding = 2, longest_buffer = 1U << 16U;

struct Tally {
  unsigned planted = 0, judged = 0, proved_at_exact_length = 0;
};

class ProbedLaunch {
 public:
  ProbedLaunch(const Device& gpu, uint64_t seed) : gpu_(gpu), program_(make_probed_program(seed)), dice_(seed) {
    std::vector<uint32_t> numbers(64);
    for (uint32_t& each : numbers) each = dice_.below(20);
    given_.upload(numbers);
    Buffer<uint32_t> record(gpu_, size_t{2} * program_.probes);
    launch(compiled("layout(binding = 2) buffer Record { uint record[]; }; void note(uint k, uint at) { "
                    "atomicOr(record[2u * k], 1u); atomicMax(record[2u * k + 1u], at); }",
                    [](unsigned k) { return "note(" + std::to_string(k) + "u, at);"; }),
           {.checked = false}, {&record, 1});
    const std::vector<uint32_t> found = record.download();
    for (size_t k = 0; k < program_.probes; ++k)
      greatest_.push_back(found[2 * k] != 0 ? std::optional(found[(2 * k) + 1]) : std::nullopt);
  }

  const std::string& text() const { return program_.text; }

  /// Needs no device, so it can try every probe, at any length.
  void question_the_host(Tally& tally) const {
    const Module module = storing([](unsigned) { return true; });
    const detail::Compiled hopeful = compile(module, {});
    for (unsigned k = 0; k < program_.probes; ++k) {
      if (!greatest_[k]) continue;
      const uint32_t greatest = greatest_[k].value_or(0);
      CAPTURE(k, greatest);
      CHECK(is_checked_on_device(module, hopeful, k, greatest));
      ++tally.judged;
      if (greatest != UINT32_MAX && !is_checked_on_device(module, hopeful, k, greatest + 1))
        ++tally.proved_at_exact_length;
    }
  }

  void plant_one(Tally& tally) {
    const auto fits = [&](unsigned k) { return greatest_[k].value_or(0) < longest_buffer; };
    const Module module = storing(fits);
    std::vector<Buffer<uint32_t>> buffers;
    std::vector<unsigned> reached;
    for (unsigned k = 0; k < program_.probes; ++k) {
      buffers.emplace_back(gpu_, fits(k) ? greatest_[k].value_or(0) + 1 : 1);
      if (fits(k) && greatest_[k].value_or(0) != 0) reached.push_back(k);
    }
    CHECK_NOTHROW(launch(module, {}, buffers));
    if (reached.empty()) return;
    const unsigned k = dice_.any(reached);
    const uint32_t length = greatest_[k].value_or(0);
    Buffer<uint32_t> whole(gpu_, length + 1);
    buffers[k] = whole.slice(0, length);
    CHECK_THROWS_WITH(launch(module, {}, buffers),
                      ContainsSubstring(place_of(k) + ": index " + std::to_string(length) +
                                        " is out of range for a length of " + std::to_string(length)));
    CHECK(whole.download().back() == 0);
    ++tally.planted;
  }

 private:
  template <class Statement>
  Module compiled(const std::string& declarations, Statement&& statement) const {
    glsl::Options options{.name = "probed.comp"};
    options.defines = {{"DEFINITIONS", declarations}, {"PROBE(k, at)", "PROBE_##k(at)"}};
    for (unsigned k = 0; k < program_.probes; ++k)
      options.defines.push_back({"PROBE_" + std::to_string(k) + "(at)", statement(k)});
    return glsl::compile(program_.text, options);
  }

  template <class IsOn>
  Module storing(IsOn&& is_on) const {
    std::string declarations;
    for (unsigned k = 0; k < program_.probes; ++k) {
      declarations += "layout(binding = " + std::to_string(first_probe_binding + k) + ") buffer P" + std::to_string(k);
      declarations += " { uint p" + std::to_string(k) + "[]; };";
    }
    return compiled(declarations, [&](unsigned k) { return is_on(k) ? "p" + std::to_string(k) + "[at] = 1u;" : ";"; });
  }

  void launch(const Module& module, const RunOptions& options, std::span<Buffer<uint32_t>> buffers) {
    Buffer<uint32_t> results(gpu_, 72);
    std::vector<Argument> arguments{{"push_constant", sizes_}, {0, given_}, {1, results}};
    for (size_t k = 0; k < buffers.size(); ++k)
      arguments.emplace_back(static_cast<int>(first_probe_binding + k), buffers[k]);
    gpu_.run(module, options, Groups(groups_), arguments);
  }

  std::string place_of(unsigned k) const {
    const std::string before = program_.text.substr(0, program_.text.find("PROBE(" + std::to_string(k) + ","));
    return "probed.comp:" + std::to_string(std::ranges::count(before, '\n') + 1);
  }

  detail::Compiled compile(const Module& module, std::vector<uint32_t> unproven) const {
    return detail::compile_for_launch(
        *module.ir(), gpu_.target(), {},
        {.fix_all_constants = true, .log = true, .checked = true, .unproven_checks = std::move(unproven)});
  }

  /// With this length for probe k, and ample room for all other accesses.
  bool is_checked_on_device(const Module& module, const detail::Compiled& hopeful, unsigned k, uint32_t length) const {
    using detail::analysis::LaunchInput;
    const auto has_check = [&](const detail::Compiled& kernel) {
      return kernel.log && std::ranges::count(kernel.log->sites, place_of(k), &detail::KernelLog::Site::place) != 0;
    };
    if (has_check(hopeful) || !hopeful.checks) return has_check(hopeful);
    const auto unproven = [&](uint32_t of_probe) {
      std::vector<detail::analysis::Interval> inputs;
      for (const LaunchInput& each : hopeful.checks->formula.inputs()) {
        uint32_t number = each.binding == first_probe_binding + k ? of_probe : UINT32_MAX;
        if (each.kind == LaunchInput::Kind::group_count) number = each.offset == 0 ? groups_ : 1;
        if (each.kind == LaunchInput::Kind::push_constant) number = sizes_[each.offset / 4];
        inputs.push_back(detail::analysis::Interval::exactly(32, number));
      }
      return hopeful.checks->unproven(inputs);
    };
    // If the length alone makes the difference, the check is this probe's, and no compile need show that.
    const std::vector<uint32_t> checks = unproven(length);
    return checks != unproven(UINT32_MAX) || (!checks.empty() && has_check(compile(module, checks)));
  }

  const Device& gpu_;
  ProbedProgram program_;
  Dice dice_;
  std::array<uint32_t, 2> sizes_{dice_.below(24), dice_.below(24)};
  uint32_t groups_ = 1 + dice_.below(4);
  Buffer<uint32_t> given_{gpu_, 64};
  std::vector<std::optional<uint32_t>> greatest_;
};

Tally try_seeds(const Device& gpu, Seeds seeds, uint64_t plant_one_in) {
  Tally tally;
  for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    ProbedLaunch launch(gpu, seed);
    CAPTURE(seed, launch.text());
    launch.question_the_host(tally);
    if (seed % plant_one_in == 0) launch.plant_one(tally);
  }
  return tally;
}

}  // namespace

TEST_CASE("a bad index in a random program is always found, and the same program in range never faults", "[slow]") {
  const Tally tally = try_seeds(test::device(), {0, 16}, 2);
  CHECK(tally.planted >= 6);
  CHECK(tally.judged > 60);
  CHECK(tally.proved_at_exact_length > 20);
}

TEST_CASE("bad indices are found for the seeds in SPVDSL_SEEDS, without the validation layer", "[.planted]") {
  const Tally tally = try_seeds(Device({.cache_folder = ""}), chosen_seeds(), 8);
  std::cout << tally.planted << " planted; " << tally.judged << " indices judged, of which the host proved "
            << tally.proved_at_exact_length << " at their exact length\n";
}
