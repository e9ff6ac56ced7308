#include <algorithm>
#include <cerrno>
#include <system_error>

#include "check/translate.hpp"
#include "preprocess/preprocessor.hpp"
#include "preprocess/stage_choice.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::glsl {

namespace detail {
namespace {

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::error; }

template <class Product>
Result<Product> conclude(Context& context, const Preprocessed& source, const Options& options,
                         std::optional<Product> product) {
  Result<Product> result;
  for (Diagnostic& diagnostic : context.diagnostics.take()) {
    if (options.warnings == Warnings::as_errors) diagnostic.severity = Severity::error;
    if (options.warnings != Warnings::ignore || is_error(diagnostic))
      result.diagnostics.push_back(std::move(diagnostic));
  }
  if (std::ranges::none_of(result.diagnostics, is_error)) result.value = std::move(product);
  for (const Name file : source.files) result.files.emplace_back(context.names.text(file));
  return result;
}

std::optional<Module> translate_stage(Context& context, const Preprocessed& source, const Options& options) {
  const StageRow* stage = choose_stage(context, source, options);
  if (stage == nullptr) return std::nullopt;
  ir::Module module = translate(context, source,
                                {.stage = *stage,
                                 .auto_bind_uniforms = options.auto_bind_uniforms,
                                 .auto_map_locations = options.auto_map_locations});
  return context.diagnostics.failed() ? std::nullopt : std::optional(Module(std::move(module)));
}

}  // namespace
}  // namespace detail

Result<Module> try_compile(std::string source, const Options& options) {
  detail::Context context;
  const detail::Preprocessed preprocessed = detail::preprocess(context, std::move(source), options);
  std::optional<Module> module;
  if (!context.diagnostics.failed()) module = detail::translate_stage(context, preprocessed, options);
  return detail::conclude(context, preprocessed, options, std::move(module));
}

Result<std::string> preprocess(std::string source, const Options& options) {
  detail::Context context;
  const detail::Preprocessed preprocessed = detail::preprocess(context, std::move(source), options);
  std::optional<std::string> text;
  if (!context.diagnostics.failed()) text = detail::to_text(context, preprocessed);
  return detail::conclude(context, preprocessed, options, std::move(text));
}

Module compile(std::string source, const Options& options) {
  Result<Module> result = try_compile(std::move(source), options);
  if (!result.value) throw CompileError(std::move(result.diagnostics));
  return std::move(*result.value);
}

Module compile_file(const std::string& path, Options options) {
  errno = ENOENT;
  std::optional<std::string> source = read_source(path, options);
  if (!source) {
    const Diagnostic unreadable{{"cannot read this file: " + std::generic_category().message(errno), path}};
    throw CompileError(std::vector{unreadable});
  }
  options.name = path;
  return compile(std::move(*source), options);
}

}  // namespace spvdsl::glsl
