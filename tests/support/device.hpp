// Devices for tests. They run under the validation layer, any message of which fails the test program, and each module
// that they run passes spirv-val first. They have no disk cache unless they are given one. With SPVDSL_TEST_NO_DEVICE
// in the environment, a test that asks for one is skipped. SPVDSL_TEST_NO_VALIDATION leaves out the layer and
// spirv-val.
#pragma once

#include "spvdsl/runtime/device.hpp"

namespace spvdsl::test {

/// The one that tests share.
const Device& device();

/// A new one, for a test that needs other options.
Device make_device(DeviceOptions options);

/// Fails the test program. Any thread may call it.
void report_validation_message(std::string_view message);

}  // namespace spvdsl::test
