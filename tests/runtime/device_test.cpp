// Choosing devices, and moving data to and from them.
#include "support/device.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "spvdsl/error.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a device is chosen by index or by part of its name") {
  const std::vector<DeviceInfo> devices = Device::list();
  REQUIRE(!devices.empty());
  const std::string name = devices.back().name;
  CHECK(test::make_device({.name = std::to_string(devices.size() - 1)}).info().name == name);

  std::string shouted = name.substr(1);
  for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));
  CHECK(test::make_device({.name = shouted}).info().name == name);

  CHECK_THROWS_WITH(Device({.name = "abacus"}), ContainsSubstring("'abacus'") && ContainsSubstring(name));
  CHECK_THROWS_WITH(Device({.name = "99"}), ContainsSubstring("'99'"));
}

TEST_CASE("the default device is of the best kind there is") {
  if (std::getenv("SPVDSL_DEVICE") != nullptr) SKIP("SPVDSL_DEVICE chooses the device");
  const DeviceInfo& chosen = test::device().info();
  for (const DeviceInfo& other : Device::list()) CHECK(chosen.kind <= other.kind);
  CHECK(!chosen.driver.empty());
  CHECK(chosen.limits.shared_bytes >= 16384);
}

TEST_CASE("a device can be used as an older Vulkan, and with features masked") {
  const uint32_t minor = GENERATE(1U, 2U);
  const Device old = test::make_device({.masked = {Feature::int64}, .vulkan_minor = minor});
  CHECK(old.info().vulkan_minor == minor);
  CHECK(old.target().spirv_minor == (minor == 1 ? 3 : 5));
  CHECK(old.target().features.has(Feature::subgroup_basic));
  CHECK(!old.target().features.has(Feature::int64));
  if (old.target().features.has(Feature::buffer_device_address)) CHECK(Buffer<int>(old, 1).address().address != 0);
}

TEST_CASE("buffers hold what is put in them, directly or through staging") {
  const Device gpu = GENERATE(false, true) ? test::make_device({.always_stage = true}) : test::device();

  SECTION("a new one holds zeros, also where another has been") {
    Buffer<uint8_t>(gpu, 101).fill(7);
    CHECK(Buffer<uint8_t>(gpu, 101).download() == std::vector<uint8_t>(101));
  }
  SECTION("in part") {
    Buffer numbers(gpu, std::array<int16_t, 5>{1, 2, 3, 4, 5});
    numbers.upload(std::vector<int16_t>{8, 9}, 3);
    std::array<int16_t, 3> middle{};
    numbers.download(middle, 1);
    CHECK(middle == std::array<int16_t, 3>{2, 3, 8});
    CHECK_THROWS_WITH(numbers.upload(middle, 3), ContainsSubstring("3 elements from index 3"));
    CHECK_THROWS_AS(numbers.download(middle, SIZE_MAX), Error);
  }
  SECTION("filled with a value of any size") {
    Buffer<half> halves(gpu, 3);
    halves.fill(half(1.5));
    CHECK(halves.as<uint16_t>().download() == std::vector<uint16_t>(3, 0x3e00));
    CHECK_THROWS_WITH(halves.as<float>(), ContainsSubstring("6 bytes"));
    Buffer<vec3> points(gpu, 5);
    points.fill({1, 2, 3});
    CHECK(points.download() == std::vector<vec3>(5, {1, 2, 3}));
  }
  SECTION("larger than one staging buffer") {
    std::vector<uint64_t> numbers((size_t{17} << 20) / sizeof(uint64_t));
    std::iota(numbers.begin(), numbers.end(), 0);
    CHECK((Buffer(gpu, numbers).download() == numbers));
  }
  SECTION("empty") { CHECK(Buffer(gpu, std::vector<float>{}).download().empty()); }
}

TEST_CASE("a buffer keeps its device alive") {
  const Buffer survivor(test::make_device({}), std::vector{1, 2});
  CHECK(survivor.download() == std::vector{1, 2});
}

TEST_CASE("impossible buffers are errors") {
  const Device& gpu = test::device();
  CHECK_THROWS_WITH(Buffer<float>(gpu, SIZE_MAX / 2), ContainsSubstring("cannot hold"));
  CHECK_THROWS_WITH(Buffer<uint8_t>(gpu, SIZE_MAX), ContainsSubstring("maxMemoryAllocationSize"));
  Buffer<float> first(gpu, 1);
  const Buffer<float> second = std::move(first);
  CHECK_THROWS_WITH(first.download(), ContainsSubstring("moved from"));  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("tensors hold what is put in them") {
  const Device& gpu = test::device();
  const std::vector<int8_t> values = {1, 2, 3, 4, 5, 6};
  Tensor<int8_t, 5> tensor(gpu, {1, 2, 1, 3, 1}, values);
  CHECK(tensor.size(3) == 3);
  CHECK(tensor.download() == values);
  CHECK_THROWS_WITH(tensor.upload(std::span(values).first(5)), ContainsSubstring("6 elements was given 5"));
  tensor.elements().slice(1, 4).fill(9);
  CHECK(tensor.download() == std::vector<int8_t>{1, 9, 9, 9, 9, 6});
  CHECK(Tensor<float, 2>(gpu, {2, 2}).download() == std::vector<float>(4));
  CHECK_THROWS_AS((Tensor<float, 3>(gpu, {UINT32_MAX, UINT32_MAX, UINT32_MAX})), Error);
}
