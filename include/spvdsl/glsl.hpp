// GLSL in, Module out. Link spvdsl::glsl. Compiles share no state, so any threads may run them at once.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spvdsl/error.hpp"
#include "spvdsl/glsl/diagnostic.hpp"
#include "spvdsl/glsl/options.hpp"
#include "spvdsl/module.hpp"
#include "spvdsl/version.hpp"

namespace spvdsl::glsl {

/// The source has mistakes. what() is the whole report, as to_string() gives it.
class CompileError : public Error {
 public:
  explicit CompileError(std::vector<Diagnostic> diagnostics)
      : Error(to_string(diagnostics)), diagnostics_(std::move(diagnostics)) {}

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// Both throw CompileError. Warnings alone are dropped: try_compile() returns them.
Module compile(std::string source, const Options& options = {});
Module compile_file(const std::string& path, Options options = {});

template <class Product>
struct Result {
  /// Empty exactly when one of the diagnostics is an error.
  std::optional<Product> value;
  std::vector<Diagnostic> diagnostics;
  /// The source's name, then the path of each file that it included.
  std::vector<std::string> files;
};

/// As compile(), with mistakes returned rather than thrown.
Result<Module> try_compile(std::string source, const Options& options = {});

/// The source with its includes, macros and conditionals resolved.
Result<std::string> preprocess(std::string source, const Options& options = {});

}  // namespace spvdsl::glsl
