// GL_EXT_debug_printf and GL_EXT_abort: a format, then the values that it names.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::glsl::detail {

namespace debugging {
namespace {

constexpr size_t most_arguments = 1024;

ir::Value printable(Checker& c, const Call& call, const Expr& argument) {
  const ir::Value value = value_of(c, argument);
  const ir::Type type = c.module.type_of(value);
  if (!is_basic(type) && !type.is_address()) {
    c.fail(argument.at, "'{}' prints scalars, vectors, matrices and references, not {}", call.name, argument.type);
  }
  return value;
}

Expr debug_printf(Checker& c, const Call& call) {
  expect_arguments(c, call, 1, most_arguments);
  const std::string format = string_of(c, call[0], "the format");
  ir::SmallList<ir::Value> values;
  for (const Expr& argument : call.arguments.subspan(1)) values.push_back(printable(c, call, argument));
  ir::print(c.b, ir::own::OpPrint, format, values);
  return value_expr(c, {}, call.at);
}

/// Zero-terminated, and padded to whole words.
ir::Value bytes_of(Checker& c, std::string text) {
  text.resize(ir::round_up(text.size() + 1, 4));
  const ir::TypeId byte = c.module.integer(8, true);
  ir::SmallList<ir::Value> bytes;
  for (const char each : text) bytes.push_back(c.module.constant(byte, static_cast<uint8_t>(each)));
  return c.b.construct(c.module.array(byte, static_cast<uint32_t>(text.size())), bytes);
}

// The message is one struct in scalar layout.
Expr abort_with_message(Checker& c, const Call& call) {
  expect_arguments(c, call, 0, most_arguments);
  ir::SmallList<ir::Value> parts{bytes_of(c, call.size() == 0 ? "" : string_of(c, call[0], "the format"))};
  for (size_t i = 1; i < call.size(); ++i) {
    const ir::Value part = call[i].category == Expr::Category::string ? bytes_of(c, string_of(c, call[i], "the text"))
                                                                      : printable(c, call, call[i]);
    parts.push_back(c.module.type_of(part).of_bools() ? c.b.convert_scalars(part, ir::uint_type) : part);
  }
  ir::Struct message;
  for (const ir::Value part : parts) message.members.push_back({c.module.type_id(part)});
  const ir::TypeId type = c.module.structure(std::move(message));
  c.b.emit(spv::OpAbortKHR, {}, {ir::lay_out(c.module, type, ir::Packing::scalar), c.b.construct(type, parts)});
  return value_expr(c, {}, call.at);
}

constexpr CustomBuiltin rows[] = {
    {"debugPrintfEXT", with({"GL_EXT_debug_printf"}), debug_printf},
    {"abortEXT", with({"GL_EXT_abort"}), abort_with_message},
};

}  // namespace
}  // namespace debugging

constinit const CustomBuiltinTable debug_functions = table_of<debugging::rows>();

}  // namespace spvdsl::glsl::detail
