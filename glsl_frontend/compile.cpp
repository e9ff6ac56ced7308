#include <algorithm>
#include <cerrno>
#include <system_error>

#include "includes.hpp"
#include "preprocessor.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/module.hpp"
#include "stages.hpp"
#include "translate.hpp"

namespace spvdsl::glsl {

namespace detail {
namespace {

using Entries = std::vector<Diagnostics::Entry>;

bool is_error(const Diagnostic& diagnostic) { return diagnostic.severity == Severity::error; }

void append(std::vector<Diagnostic>& diagnostics, Entries& entries, Warnings warnings) {
  for (Diagnostics::Entry& entry : entries) {
    if (warnings == Warnings::as_errors) entry.diagnostic.severity = Severity::error;
    if (warnings != Warnings::ignore || is_error(entry.diagnostic)) diagnostics.push_back(std::move(entry.diagnostic));
  }
}

template <class Product>
Result<Product> conclude(Context& context, const Preprocessed& source, const Options& options, Entries& entries,
                         std::optional<Product> product) {
  Result<Product> result;
  append(result.diagnostics, entries, options.warnings);
  if (std::ranges::none_of(result.diagnostics, is_error)) result.value = std::move(product);
  for (const Name file : source.files) result.files.emplace_back(context.names.text(file));
  return result;
}

std::optional<Module> translate_stage(Context& context, const Preprocessed& source, const Options& options) {
  const std::optional<Stage> stage = choose_stage(context, source, options);
  if (!stage) return std::nullopt;
  const spv::ExecutionModel model = stage == Stage::compute  ? spv::ExecutionModelGLCompute
                                    : stage == Stage::vertex ? spv::ExecutionModelVertex
                                                             : spv::ExecutionModelFragment;
  ir::Module module = translate(context, source,
                                {.stage = model,
                                 .auto_bind_uniforms = options.auto_bind_uniforms,
                                 .auto_map_locations = options.auto_map_locations});
  return context.diagnostics.failed() ? std::nullopt : std::optional(Module(std::move(module)));
}

// The code before the preprocessor's first error may hold mistakes of its own, which should be reported first. A token
// that nothing accepts marks the cut, and what is said from there on is a cascade.
Entries mistakes_before_cut(Context& context, Preprocessed& source, const Options& options) {
  if (source.abandoned || source.tokens.size() == 1) return {};
  const Location cut = context.sources.open(Name::none, "", Location::none).start;
  source.tokens.back() = {.kind = TokenKind::stray, .location = cut};
  source.tokens.push_back({.location = cut});
  const Location last = source.tokens[source.tokens.size() - 3].location;
  translate_stage(context, source, options);
  Entries entries = context.diagnostics.take();
  const auto is_cascade = [&](const Diagnostics::Entry& entry) {
    return entry.at == cut || entry.at == last || entry.at == Location::none;
  };
  const auto first_cascade = std::ranges::find_if(entries, is_cascade);
  entries.erase(first_cascade, entries.end());
  return entries;
}

}  // namespace
}  // namespace detail

Result<Module> try_compile(std::string source, const Options& options) {
  detail::Context context;
  detail::Preprocessed preprocessed = detail::preprocess(context, std::move(source), options);
  std::optional<Module> module;
  detail::Entries entries;
  if (context.diagnostics.failed()) {
    detail::Entries later = context.diagnostics.take();
    entries = detail::mistakes_before_cut(context, preprocessed, options);
    std::ranges::move(later, std::back_inserter(entries));
  } else {
    module = detail::translate_stage(context, preprocessed, options);
    entries = context.diagnostics.take();
  }
  return detail::conclude(context, preprocessed, options, entries, std::move(module));
}

Result<std::string> preprocess(std::string source, const Options& options) {
  detail::Context context;
  const detail::Preprocessed preprocessed = detail::preprocess(context, std::move(source), options);
  std::optional<std::string> text;
  if (!context.diagnostics.failed()) text = detail::to_text(context, preprocessed);
  detail::Entries entries = context.diagnostics.take();
  return detail::conclude(context, preprocessed, options, entries, std::move(text));
}

Module compile(std::string source, const Options& options) {
  Result<Module> result = try_compile(std::move(source), options);
  if (!result.value) throw CompileError(std::move(result.diagnostics));
  return std::move(*result.value);
}

Module compile_file(const std::string& path, Options options) {
  errno = ENOENT;
  std::optional<std::string> source = detail::read_source(path, options);
  if (!source) {
    const Diagnostic unreadable{{"cannot read this file: " + std::generic_category().message(errno), path}};
    throw CompileError(std::vector{unreadable});
  }
  options.name = path;
  return compile(std::move(*source), options);
}

}  // namespace spvdsl::glsl
