#pragma once

#include <string>

#include "spvdsl/module.hpp"

namespace spvdsl::test {

/// What went wrong when a module was written as text and read back; empty if it then emits the same words.
std::string round_trip_fault(const Module& module);

}  // namespace spvdsl::test
