#include "check/translate.hpp"

#include "check/declarations.hpp"
#include "source/limits.hpp"

namespace spvdsl::glsl::detail {
namespace {

void parse_globals(Checker& c) {
  c.b.cursor = c.b.end_of(c.initializers);
  while (!c.at(TokenKind::end)) {
    const Token& start = c.peek();
    c.set_place(start.location);
    if (c.at(TokenKind::semicolon) && !c.context.diagnostics.failed()) {
      c.require({460}, start.location, "a ';' that ends no declaration");
    }
    if (c.accept(TokenKind::semicolon) || c.attempt([&] { parse_declaration(c); })) continue;
    c.enclosing = {};
    c.skip_statement(start);
    if (&c.peek() == &start) c.advance();
  }
}

void run_initializers_first(Checker& c) {
  const ir::RegionId main = c.module[c.module.header.entry].body;
  c.module.splice(main, {}, c.initializers);
  c.module.splice(c.initializers, {}, main);
}

void read_shader(Checker& c) {
  ir::Header& header = c.module.header;
  header.stage = c.stage.model;
  header.language = c.version.es ? spv::SourceLanguageESSL : spv::SourceLanguageGLSL;
  header.language_version = c.version.number;
  parse_globals(c);
  finish_stage(c);
  finish_primitives(c);
  finish_payloads(c);
  finish_builtins(c);
  finish_feedback(c);
  check_tile_images(c);
  check_calls(c);
  // A missing binding or location is reported only if there is no other error, since a compiler flag may be enough to
  // fix it.
  if (c.context.diagnostics.failed()) return;
  if (!header.entry) c.fail(c.here(), "the shader has no function 'void main()'");
  finish_references(c);
  bind_the_rest(c);
  locate_the_rest(c);
  propagate_precise(c);
  run_initializers_first(c);
  if (c.passes_formats) give_parameters_formats(c);
}

}  // namespace

ir::Module translate(Context& context, const Preprocessed& source, const TranslateOptions& options) {
  DeferredNumbers deferred;
  for (;; deferred.read_again()) {
    Checker c(context, source, options, deferred);
    try {
      c.attempt([&] { read_shader(c); });
    } catch (const limits::Abandoned&) {
      // The error has been reported already.
    }
    if (context.diagnostics.failed() || deferred.guessed_right() || deferred.is_second_reading()) {
      return std::move(c.module);
    }
  }
}

}  // namespace spvdsl::glsl::detail
