// NumPy's .npy format, versions 1.0 to 3.0.
#pragma once

#include <string>
#include <string_view>

#include "array.hpp"

namespace spvdsl::tool {

/// Takes any bytes. Either byte order and either element order are read. Throws an Error that says what is wrong.
Array read_npy(std::string_view file);

/// Floats that NumPy lacks are widened to float32, which is exact.
std::string write_npy(Array array);

}  // namespace spvdsl::tool
