// A print becomes the instruction behind GLSL's debugPrintfEXT, with every value taken apart into scalars.
#include "spvdsl/dsl/debug.hpp"

#include <string>

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/debugging.hpp"

namespace spvdsl::detail::dsl {

class PrintedLine {
 public:
  explicit PrintedLine(Trace& trace) : t_(trace) {}

  void add_text(std::string_view text) {
    for (const char each : text) {
      if (each == 0) t_.module.refuse("printed text cannot hold a null character");
      format_.append(each == '%' ? 2 : 1, each);
    }
  }

  void add_formatted(std::string_view rest, ir::List<Printed> values) {
    size_t used = 0;
    while (!rest.empty()) {
      const bool is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
      if (is_doubled || (rest[0] != '{' && rest[0] != '}')) {
        add_text(rest.substr(0, 1));
        rest.remove_prefix(is_doubled ? 2 : 1);
        continue;
      }
      const size_t end = rest.find('}');
      if (end == 0 || end == std::string_view::npos)
        t_.module.refuse("a brace has no partner; write it twice to print it");
      if (used < values.size()) add_field(rest.substr(1, end - 1), values[used]);
      ++used;
      rest.remove_prefix(end + 1);
    }
    if (used == values.size()) return;
    t_.module.refuse({"the format takes ", used, " values, one for each {}, and is given ", values.size()});
  }

  void record(spv::Op op) const { ir::print(t_.b, op, format_, scalars_); }

 private:
  static constexpr size_t most_scalars = 1024;

  /// field: (':' sign? '#'? width? ('.' precision)? letter?)?
  void add_field(std::string_view field, const Printed& printed) {
    if (field.empty() && printed.type == nullptr) return add_text(printed.text);
    size_t end = field.starts_with(':') ? 1 : 0;
    const auto skip = [&](std::string_view any_of, size_t most) {
      const size_t start = end;
      while (end != 0 && end < field.size() && end - start < most && any_of.find(field[end]) != std::string_view::npos)
        ++end;
      return end != start;
    };
    skip("+ ", 1);
    skip("#", 1);
    skip("0123456789", 3);
    if (skip(".", 1)) skip("0123456789", 3);
    options_ = field.substr(0, end).substr(end != 0 ? 1 : 0);
    letter_ = skip("doxXaAeEfFgG", 1) ? field.back() : '\0';
    if (end != field.size() || printed.type == nullptr) {
      t_.module.refuse(
          {"{", field,
           "} is no format for this value: a number takes {:[+][#][width][.precision][letter]}, and text only {}"});
    }
    add_value(t_.value(printed.value), *printed.type);
  }

  void add_value(ir::Value value, const TypeInfo& type) {
    if (type.kind == TypeKind::pointer) return add_scalar("0x%lx", value);
    if (type.kind == TypeKind::scalar) return add_number(value);
    const uint32_t count = t_.module.type_of(value).length;
    if (count == 0) t_.module.refuse("a vector whose length is a Spec cannot be printed whole");
    const char* brackets = type.kind == TypeKind::structure ? "{}" : type.kind == TypeKind::array ? "[]" : "()";
    format_ += brackets[0];
    for (uint32_t i = 0; i < count; ++i) {
      if (i != 0) format_ += ", ";
      if (type.members != nullptr) format_.append(type.members[i].name).append(" = ");
      add_value(t_.b.extract(value, i), type.members != nullptr ? *type.members[i].type : *type.element);
    }
    format_ += brackets[1];
  }

  void add_number(ir::Value value) {
    const ir::Type type = t_.module.type_of(value);
    const bool is_for_integers = std::string_view("doxX").find(letter_) != std::string_view::npos;
    if (letter_ != 0 && is_for_integers == type.of_floats()) {
      t_.module.refuse({"the format '", std::string_view(&letter_, 1), "' does not suit ", t_.module.type_id(value)});
    }
    const char usual = type.of_floats() ? 'g' : type.is_signed ? 'd' : 'u';
    const ir::TypeId word = type.of_floats() ? ir::float_type : t_.module.integer(32, type.is_signed);
    add_scalar(
        "%" + std::string(options_) + (type.bits == 64 ? "l" : "") + (letter_ == 0 || letter_ == 'd' ? usual : letter_),
        type.bits == 64 ? value : t_.b.convert(value, word));
  }

  void add_scalar(const std::string& conversion, ir::Value value) {
    if (scalars_.size() == most_scalars) t_.module.refuse({"one line prints at most ", most_scalars, " numbers"});
    format_ += conversion;
    scalars_.push_back(value);
  }

  Trace& t_;
  std::string format_;
  ir::SmallList<ir::Value> scalars_;
  /// Of the field being added.
  std::string_view options_;
  char letter_ = 0;
};

SPVDSL_INLINE void record_print(const Arg* condition, const Format& format, ir::List<Printed> values) {
  Trace& t = Trace::at(format.at);
  PrintedLine line(t);
  if (condition == nullptr) {
    line.add_formatted(format.text, values);
    line.record(ir::own::OpPrint);
    return;
  }
  t.inside(t.b.branch(t.value(*condition)).otherwise, [&] {
    line.add_text(format.text.empty() ? "assertion failed" : "assertion failed: ");
    line.add_formatted(format.text, values);
    line.record(ir::own::OpFailure);
  });
}

}  // namespace spvdsl::detail::dsl
