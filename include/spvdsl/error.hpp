#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace spvdsl {

/// The base of every exception that the library throws. The message names the cause and, where there is one, the place.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A kernel's source asks for something that has no meaning, or that the target cannot express. Tracing and
/// Module::spirv throw it. what() is "file:line: reason", or the reason alone where the line is not known.
class SourceError : public Error {
 public:
  SourceError(const std::string& why, const std::string& in_file, uint32_t at_line, uint32_t at_column)
      : Error(at_line == 0 ? why : in_file + ':' + std::to_string(at_line) + ": " + why),
        reason(why),
        file(in_file),
        line(at_line),
        column(at_column) {}

  std::string reason;
  std::string file;  ///< Empty if it is not known.
  uint32_t line;     ///< From 1; 0 if it is not known.
  uint32_t column;   ///< From 1; 0 if it is not known, as in a C++ kernel.
};

/// An assertion in a kernel failed, or an access was out of range. The device is still usable.
class KernelFault : public Error {
 public:
  using Error::Error;
};

}  // namespace spvdsl
