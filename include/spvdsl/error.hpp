#pragma once

#include <stdexcept>

namespace spvdsl {

/// The base of every exception that the library throws. The message names the cause and, where there is one, the place.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace spvdsl
