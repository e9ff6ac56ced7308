#include "support/device.hpp"

#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "support/process.hpp"
#include "support/spirv_tools.hpp"

namespace spvdsl::test {
namespace {

// Messages arrive inside Vulkan calls and on any thread, where Catch2 cannot assert.
std::mutex mutex;
std::string running_test;
int message_count = 0;
std::optional<Device> shared;

bool validates() { return std::getenv("SPVDSL_TEST_NO_VALIDATION") == nullptr; }

class ValidationListener : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testRunStarting(const Catch::TestRunInfo& /*run*/) override {
    if (validates()) set_environment("SPVDSL_VERIFY", "1");
    set_environment("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true");
    set_environment("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true");
    set_environment("VK_KHRONOS_VALIDATION_DUPLICATE_MESSAGE_LIMIT", "1000");
  }

  void testCaseStarting(const Catch::TestCaseInfo& test) override {
    const std::scoped_lock lock(mutex);
    running_test = test.name;
  }

  // Closing the device makes the layer report what leaked. Exiting later lets the summary be printed.
  void testRunEnded(const Catch::TestRunStats& /*totals*/) override {
    shared.reset();
    if (message_count == 0) return;
    std::atexit([] {
      std::cout << "FAILED: " << message_count << " validation messages" << std::endl;
      std::_Exit(EXIT_FAILURE);
    });
  }
};

CATCH_REGISTER_LISTENER(ValidationListener)

}  // namespace

void report_validation_message(std::string_view message) {
  // A view of a buffer that a shader only measures, or leaves unused, is to the layer a "layout transition", which no
  // barrier allows. Only images have those.
  const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
  if (says("writes to VkBuffer") && says("but layout transition does")) return;
  const std::scoped_lock lock(mutex);
  std::cerr << "FAILED: validation message in \"" << running_test << "\":\n" << message << '\n';
  ++message_count;
}

Device make_device(DeviceOptions options) {
  if (std::getenv("SPVDSL_TEST_NO_DEVICE") != nullptr) SKIP("it needs a device");
  if (!options.cache_folder) options.cache_folder = "";
  if (!validates()) return Device(options);
  options.on_validation_message = report_validation_message;
  options.on_module = [also = options.on_module](std::span<const uint32_t> words) {
    // Not a spvdsl::Error, which a test may be expecting.
    if (const std::string errors = validation_errors(words); !errors.empty()) {
      throw std::logic_error(errors + disassemble(words).substr(0, 20000));
    }
    if (also) also(words);
  };
  return Device(options);
}

const Device& device() {
  if (!shared) shared = make_device({});
  return *shared;
}

}  // namespace spvdsl::test
