// How tests reach the driver in driver/.
#pragma once

#include <dlfcn.h>

#include <cstdlib>

#include "driver/controls.hpp"
#include "support/device.hpp"
#include "support/paths.hpp"

namespace mock {

/// As they are when the driver is loaded.
inline Controls& fresh_controls() {
  static void* const driver = dlopen((spvdsl::test::bin_dir() / "libmock_driver.so").c_str(), RTLD_NOW);
  return *static_cast<Controls*>(dlsym(driver, "mock_controls")) = {};
}

inline spvdsl::DeviceOptions options(spvdsl::DeviceOptions given = {.cache_folder = ""}) {
  setenv("VK_DRIVER_FILES", (spvdsl::test::bin_dir() / "mock_driver.json").c_str(), 1);
  unsetenv("SPVDSL_LOWER");
  given.name = "Mock GPU";
  return given;
}

}  // namespace mock
