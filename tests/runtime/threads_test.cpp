#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <future>

#include "kernels.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "support/device.hpp"
#include "support/process.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

namespace {

/// How many of four threads, numbered from 1, say yes.
int count_on_threads(const std::function<bool(int)>& work) {
  std::vector<std::future<bool>> threads;
  for (int number = 1; number <= 4; ++number) threads.push_back(std::async(std::launch::async, work, number));
  return static_cast<int>(std::ranges::count_if(threads, [](std::future<bool>& thread) { return thread.get(); }));
}

}  // namespace

TEST_CASE("threads share a device, a kernel and an input", "[threads]") {
  const Device gpu = test::make_device({.always_stage = GENERATE(false, true)});
  const Buffer ones(gpu, std::vector(20, 1));
  CHECK(count_on_threads([&](int number) {
          Buffer<int32_t> total(gpu, 20);
          Stream stream(gpu);
          stream.run(test::axpy(), Threads(20), {{"a", number}, {"x", ones}, {"y", total}});
          for (int round = 0; round < 10; ++round) {
            stream.submit().done();
            gpu.run(test::axpy(), Threads(20), {{"a", 100}, {"x", ones}, {"y", total}});
            stream.submit();
          }
          return total.download() == std::vector(20, 1000 + 20 * number) && ones.download()[0] == 1;
        }) == 4);
  CHECK(gpu.statistics().pipelines_created == 1);
}

TEST_CASE("every thread that waits for one submission learns of its fault", "[threads]") {
  const Device& gpu = test::device();
  Buffer<int32_t> x(gpu, 1), y(gpu, 2);
  const Submission work =
      Stream(gpu).run(test::axpy(), {.checked = true}, Groups(1), {{"a", 1}, {"x", x}, {"y", y}}).submit();
  CHECK(count_on_threads([&](int /*number*/) {
          try {
            work.wait();
            return false;
          } catch (const Error&) {
            return true;
          }
        }) == 4);
}

TEST_CASE("kernels are compiled ahead on several threads, each once", "[threads]") {
  const Device gpu = test::make_device({});
  const Module sized = test::shader("layout(local_size_x_id = 0) in; void main() {}");
  std::vector<Preparation> kernels;
  for (uint32_t i = 0; i < 12; ++i) kernels.push_back({sized, {.specialize = {{0, 1 + i / 2}}}});
  const std::vector<KernelReport> reports = gpu.prepare_all(kernels, 4);
  for (uint32_t i = 0; i < 12; ++i) CHECK(reports.at(i).workgroup_size[0] == 1 + i / 2);
  const DeviceStatistics before = gpu.statistics();
  CHECK(before.pipelines_created == 6);
  gpu.run(sized, kernels[5].options, Groups(1), {});
  CHECK(gpu.statistics().kernels_compiled == before.kernels_compiled);

  CHECK_THROWS_WITH(gpu.prepare_all({{sized, {.specialize = {{9, 1}}}}, {sized, {.specialize = {{0, 7}}}}}),
                    ContainsSubstring("constant 9"));
  CHECK(gpu.statistics().pipelines_created == 7);
  CHECK(gpu.prepare_all({}).empty());
}

TEST_CASE("devices are opened side by side, and share a cache folder", "[threads]") {
  const test::TempDir folder;
  const auto use_a_device = [&](int number) {
    const Device gpu = test::make_device({.cache_folder = folder.path()});
    Buffer values(gpu, std::vector{number});
    gpu.run(test::axpy(), Groups(1), {{"a", 2}, {"x", values}, {"y", values}});
    return values.download()[0] == 3 * number && (number != 0 || gpu.statistics().disk_cache_hits == 1);
  };
  CHECK(count_on_threads(use_a_device) == 4);
  CHECK(use_a_device(0));
}
