#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "kernels.hpp"
#include "support/device.hpp"
#include "support/process.hpp"

using namespace spvdsl;
namespace fs = std::filesystem;

namespace {

/// Runs a kernel that depends on `number` on a new device, as a new process would, and says if the disk had it.
bool starts_warm(DeviceOptions options, int number = 1, const RunOptions& launch = {}) {
  const Device gpu = test::make_device(std::move(options));
  Buffer<int32_t> result(gpu, 1);
  gpu.run(test::shader("layout(binding = 0) buffer B { int v; }; void main() { v = " + std::to_string(number) + "; }"),
          launch, Groups(1), {{"v", result}});
  CHECK(result.download()[0] == number);
  return gpu.statistics().disk_cache_hits == 1;
}

std::vector<fs::path> files_in(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

}  // namespace

TEST_CASE("a pipeline is found on disk by its words and options") {
  const test::TempDir temporary;
  const DeviceOptions options{.cache_folder = temporary.path() / "made" / "as needed"};
  CHECK(!starts_warm(options));
  CHECK(starts_warm(options));
  CHECK(!starts_warm(options, 2));
  CHECK(!starts_warm(options, 1, {.subgroup_size = test::device().info().limits.min_subgroup_size}));
  CHECK(files_in(*options.cache_folder).size() == 3);
}

TEST_CASE("a damaged cache file costs one compilation") {
  const test::TempDir folder;
  const DeviceOptions options{.cache_folder = folder.path()};
  starts_warm(options, 2);
  const std::string foreign = test::read_file(files_in(folder.path()).at(0));
  fs::remove(files_in(folder.path()).at(0));
  starts_warm(options);
  const fs::path file = files_in(folder.path()).at(0);
  const std::string whole = test::read_file(file);
  std::string flipped = whole, newer = whole;
  flipped.back() ^= 1;
  newer[7] = '2';
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1), flipped, newer, foreign}) {
    folder.write(file.filename(), damaged);
    CHECK(!starts_warm(options));
  }
  CHECK(starts_warm(options));
}

TEST_CASE("a cache folder that cannot be written costs only compilations") {
  const test::TempDir temporary;
  const DeviceOptions options{.cache_folder = temporary.write("a file", "") / "folder"};
  CHECK(!starts_warm(options));
  CHECK(!starts_warm(options));
}

TEST_CASE("a full cache drops the pipeline used longest ago, and no file of another's") {
  const test::TempDir folder;
  DeviceOptions options{.cache_folder = folder.path()};
  starts_warm(options, 1);
  options.cache_bytes = (fs::file_size(files_in(folder.path()).at(0)) / 4096 + 1) * 4096 * 5 / 2;  // room for two
  const std::vector<std::string> bystanders = {"notes.txt", "mine.spvdsl-pipeline", "1.spvdsl-pipeline.bak",
                                               "1.spvdsl-pipelines"};
  for (const std::string& name : bystanders) folder.write(name, std::string(options.cache_bytes, 'x'));
  starts_warm(options, 2);
  CHECK(starts_warm(options, 1));
  starts_warm(options, 3);
  CHECK(files_in(folder.path()).size() == 2 + bystanders.size());
  for (const std::string& name : bystanders) CHECK(fs::exists(folder.path() / name));
  CHECK(starts_warm(options, 1));
  CHECK(!starts_warm(options, 2));
}
