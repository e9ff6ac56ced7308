#pragma once

#include "spvdsl/error.hpp"

namespace spvdsl {

/// The host or the device ran out of memory. The call had no effect, and the device can still be used.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The driver gave up on the device. What was made on it can only be destroyed; a new Device may work.
class DeviceLost : public Error {
 public:
  using Error::Error;
};

}  // namespace spvdsl
