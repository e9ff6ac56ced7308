// GLSL in, Module out. Link spvdsl::glsl. Compiles share no state, so any threads may run them at once.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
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

/// What try_compile() or preprocess() made, and what it had to say.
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

/// The text of a file, through `options.read_file` if that is set, or of an open stream. Reading stops just past the
/// largest source that compiles, so an endless stream ends in that error. On failure it gives nothing and sets errno.
std::optional<std::string> read_source(const std::string& path, const Options& options = {});
std::optional<std::string> read_source(std::FILE* stream);

/// The stage with this name or file ending, such as "vertex" or "vert". Nothing if there is none.
std::optional<Stage> stage_named(std::string_view name);
/// Whether GLSL tools take this file ending, without its dot, for some stage.
bool is_stage_ending(std::string_view ending);

}  // namespace spvdsl::glsl
