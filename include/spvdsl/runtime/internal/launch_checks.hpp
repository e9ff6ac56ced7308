// The checks that the host makes for a launch, so that the device need not.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "spvdsl/passes/safety/checks/check_plan.hpp"

namespace spvdsl::detail::runtime {

/// Of one kernel. It remembers recent answers, as programs repeat their launches. Any thread may call it.
class LaunchChecks {
 public:
  /// Stands for a number that only the device knows, such as an indirect count.
  static constexpr uint64_t unknown = UINT64_MAX;

  explicit LaunchChecks(std::shared_ptr<const passes::CheckPlan> plan) : plan_(std::move(plan)) {}

  const std::vector<analysis::LaunchInput>& inputs() const { return plan_->formula.inputs(); }
  /// Takes a number for each input, and gives the checks that the device must make: those that the launch may fail,
  /// and perhaps more. The reference lasts as long as this does.
  const std::vector<uint32_t>& left_to_device(std::span<const uint64_t> numbers);
  /// Whether none is left to the device, for any numbers in these intervals.
  bool all_hold(std::span<const analysis::Interval> inputs) const { return plan_->unproven(inputs).empty(); }
  analysis::Interval interval_of(size_t input, uint64_t number) const;

 private:
  struct Answer {
    std::vector<uint64_t> numbers;
    const std::vector<uint32_t>* checks = nullptr;
  };

  const std::vector<uint32_t>& one_of_few(std::vector<uint32_t> unproven);

  std::shared_ptr<const passes::CheckPlan> plan_;
  std::mutex mutex_;
  std::array<Answer, 64> recent_{};
  std::deque<std::vector<uint32_t>> lists_{1};
};

}  // namespace spvdsl::detail::runtime
