#include "spvdsl/ir/text/parse.hpp"

#include <algorithm>
#include <locale>
#include <map>
#include <sstream>

#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/ir/text/scanner.hpp"
#include "spvdsl/ir/text/spelling.hpp"

namespace spvdsl::detail::ir {
namespace text {

/// No enumerant of SPIR-V, and no opcode of ours, is larger.
inline constexpr uint32_t largest_enumerant = 0xffff;

inline spv::Op opcode_named(std::string_view name) {
  static const std::map<std::string, spv::Op, std::less<>> opcodes = [] {
    std::map<std::string, spv::Op, std::less<>> all;
    for (uint32_t code = 0; code <= largest_enumerant; ++code) all.emplace(mnemonic(spv::Op(code)), spv::Op(code));
    return all;
  }();
  const auto found = opcodes.find(name);
  return found != opcodes.end() ? found->second : spv::OpMax;
}

class Reader {
 public:
  explicit Reader(std::string_view source) : in_(source, module_) {}

  Module run() {
    while (!in_.peek().empty()) {
      read_top_level();
      in_.end_line();
    }
    if (!undefined_structs_.empty()) module_.refuse(std::string(undefined_structs_.begin()->first) + " is not defined");
    verify(module_);
    return std::move(module_);
  }

 private:
  template <class T>
  using Labels = std::map<std::string_view, T>;

  template <class T>
  T find(const Labels<T>& labels, char sign) {
    const auto found = labels.find(in_.peek());
    if (found == labels.end()) in_.refuse_next(std::string("a ") + sign + " label that is defined above");
    in_.take();
    return found->second;
  }

  template <class T>
  void define(Labels<T>& labels, std::string_view label, T defined) {
    if (!labels.emplace(label, defined).second) module_.refuse(std::string(label) + " is defined twice");
  }

  template <class Enumerant>
  Enumerant enumerant(const char* (*name_of)(Enumerant)) {
    if (in_.peek().starts_with('#')) return static_cast<Enumerant>(in_.word(1));
    for (uint32_t number = 0; number <= largest_enumerant; ++number) {
      if (in_.accept(name_of(static_cast<Enumerant>(number)))) return static_cast<Enumerant>(number);
    }
    in_.refuse_next("a name from SPIR-V");
  }

  spv::Op opcode() {
    const spv::Op op = opcode_named(in_.peek());
    if (op == spv::OpMax) in_.refuse_next("an opcode or a type");
    in_.take();
    return op;
  }

  /// Null if the next word names no scalar type. Finding a type adds it to the module, so a scratch module looks first.
  TypeId scalar_type() {
    if (in_.accept("stored_bool")) return module_.stored_bool();
    static const Module scalars = [] {
      Module all;
      for (const unsigned bits : {8, 16, 64}) all.integer(bits, true), all.integer(bits, false);
      for (const FloatRow& row : float_rows) all.floating(row.format);
      return all;
    }();
    for (TypeId id{1}; id.index < scalars.type_count(); ++id.index) {
      if (in_.accept(scalars.name_of(id))) return module_.intern(scalars[id]);
    }
    return {};
  }

  TypeId struct_named(std::string_view label) {
    if (!structs_.contains(label)) undefined_structs_[label] = structs_[label] = module_.declare_struct();
    return structs_[label];
  }

  /// What follows the element of a pointer, a matrix or an array.
  Type with_attributes(Type type) {
    while (in_.accept(",")) {
      if (in_.accept("stride")) {
        type.stride = in_.word();
      } else if (in_.accept("row_major")) {
        type.row_major = in_.word() != 0;
      } else {
        in_.expect("access");
        type.access = static_cast<uint16_t>(in_.word());
      }
    }
    in_.expect(">");
    return type;
  }

  TypeId composite_type(std::string_view kind) {
    in_.expect("<");
    const TypeId element = type();
    if (kind == "runtime_array") return module_.runtime_array(element, with_attributes({}).stride);
    in_.expect(",");
    if (kind == "pointer") {
      const Type pointer = with_attributes({.storage = enumerant(spv::StorageClassToString)});
      return module_.pointer(element, pointer.storage, pointer.access, pointer.stride);
    }
    const Value length = value();
    const Type laid = with_attributes({});
    if (kind == "vector") return module_.vector(element, length);
    if (kind == "coop_vector") return module_.coop_vector(element, length);
    if (kind == "array") return module_.array(element, length, laid.stride);
    return module_.matrix(element, known_word(length), laid.stride, laid.row_major);
  }

  uint32_t known_word(Value constant) const { return static_cast<uint32_t>(module_.known(constant).value_or(0)); }

  TypeId type() {
    constexpr unsigned deepest = 512;
    if (++depth_ > deepest) module_.refuse("types nest too deep");
    const TypeId read = any_type();
    --depth_;
    return read;
  }

  TypeId any_type() {
    if (in_.peek().starts_with('$')) return struct_named(in_.take());
    for (const std::string_view kind : {"vector", "coop_vector", "matrix", "array", "runtime_array", "pointer"}) {
      if (in_.accept(kind)) return composite_type(kind);
    }
    if (const TypeId scalar = scalar_type()) return scalar;
    const spv::Op op = opcode();
    in_.expect("<");
    const SmallList<Operand> with = operands();
    in_.expect(">");
    if (op != spv::OpTypeCooperativeMatrixKHR && op != spv::OpTypeTensorARM) return module_.opaque(op, with);
    const size_t count = op == spv::OpTypeTensorARM ? 2 : 5;
    if (with.size() != count || with[0].kind != Operand::Kind::type ||
        !std::all_of(with.begin() + 1, with.end(), [](Operand each) { return each.is_value(); })) {
      module_.refuse(mnemonic(op) + " takes a type and " + std::to_string(count - 1) + " values");
    }
    if (op == spv::OpTypeTensorARM) return module_.tensor(with[0].type(), known_word(with[1].value()));
    return module_.coop_matrix(with[0].type(), {with[1].value(), with[2].value(), with[3].value(), with[4].value()});
  }

  /// What follows the opening parenthesis.
  Value constant(TypeId scalar) {
    Value made;
    if (in_.peek().starts_with('#') || !module_[scalar].of_floats()) {
      made = module_.constant(scalar, in_.integer(in_.peek().starts_with('#') ? 1 : 0));
    } else {
      std::istringstream digits{std::string(in_.peek())};
      digits.imbue(std::locale::classic());
      double real = 0;
      if (!(digits >> real) || !digits.eof()) in_.refuse_next("a number");
      in_.take();
      made = module_.number(scalar, real);
    }
    in_.expect(")");
    return made;
  }

  RegionId region() {
    RegionId& known = regions_[in_.label('^')];
    return known ? known : known = module_.add_region();
  }

  Operand text_operand(Operand::Kind kind) { return {kind, module_.add_text(in_.quoted()).index}; }

  Operand operand() {
    const std::string_view next = in_.peek();
    const char first = next.empty() ? '\n' : next.front();
    if (first == '#') return literal(in_.word(1));
    if (first == '%') return find(values_, '%');
    if (first == '@') return find(functions_, '@');
    if (first == '^') return region();
    if (first == '"') return text_operand(Operand::Kind::text);
    if (first == '-' || (first >= '0' && first <= '9')) {
      return next.ends_with('u') ? module_.constant(uint_type, in_.integer(0, 1))
                                 : module_.constant(int_type, in_.integer());
    }
    if (next == "true" || next == "false") return module_.boolean(in_.take() == "true");
    for (uint32_t kind = 0; kind < std::size(exit_names); ++kind) {
      if (in_.accept(exit_names[kind])) return literal(kind);
    }
    if (in_.accept("string")) return text_operand(Operand::Kind::string);
    if (in_.accept("import")) return text_operand(Operand::Kind::import);
    for (const auto& [kind, name] : named_operands) {
      if (in_.accept(name)) return {kind, in_.word()};
    }
    const TypeId named = type();
    return in_.accept("(") ? Operand(constant(named)) : Operand(named);
  }

  Value value() {
    const Operand read = operand();
    if (!read.is_value()) module_.refuse("expected a value");
    return read.value();
  }

  SmallList<Operand> operands() {
    SmallList<Operand> all;
    if (in_.at_line_end() || in_.peek() == "[" || in_.peek() == "]" || in_.peek() == ">") return all;
    do {
      all.push_back(operand());
    } while (in_.accept(","));
    return all;
  }

  /// What stands in square brackets behind an instruction or a member.
  struct Attributes {
    Details details;
    uint8_t marks = 0;
    Value default_value{};
    bool is_listed = true;
  };

  Attributes attributes() {
    Attributes read{{.place = module_.place}};
    while (in_.accept("[")) {
      const auto* mark = std::find(std::begin(mark_names), std::end(mark_names), in_.peek());
      if (mark != std::end(mark_names)) {
        read.marks |= static_cast<uint8_t>(1U << (mark - std::begin(mark_names)));
        in_.take();
      } else if (in_.accept("name")) {
        read.details.name = module_.add_text(in_.quoted());
      } else if (in_.accept("default")) {
        read.default_value = value();
      } else if (in_.accept("unlisted")) {
        read.is_listed = false;
      } else {
        const spv::Decoration kind = enumerant(spv::DecorationToString);
        module_.decorate(read.details.decorations, kind, operands());
      }
      in_.expect("]");
    }
    return read;
  }

  void apply(const Attributes& given, Value id) {
    module_.details(id) = given.details;
    module_.edit(id).marks = given.marks;
  }

  Value statement(Phase phase) {
    std::string_view label;
    TypeId result;
    if (phase != Phase::run_time || in_.peek().starts_with('%')) {
      label = in_.label('%');
      in_.expect(":");
      result = type();
      in_.expect("=");
    }
    const spv::Op op = opcode();
    const SmallList<Operand> with = operands();
    const Attributes given = attributes();
    const bool is_declared = op == spv::OpSpecConstant || (phase == Phase::global && given.is_listed);
    const bool is_interned = phase != Phase::run_time && !is_declared;
    const Value made = is_interned ? module_.intern(op, result, with, phase) : module_.add(op, result, with, phase);
    apply(given, made);
    if (is_declared) module_.globals.push_back(made);
    if (phase == Phase::specialization) {
      if (!given.default_value) module_.refuse("a specialisation constant needs a [default]");
      module_.edit(made).next = given.default_value;
    }
    if (!label.empty()) define(values_, label, made);
    return made;
  }

  void read_block(RegionId into) {
    constexpr unsigned deepest = 1024;
    if (++depth_of_blocks_ > deepest) module_.refuse("regions nest too deep");
    in_.expect("{");
    for (in_.end_line(); !in_.accept("}"); in_.end_line()) {
      if (in_.peek().starts_with('^')) {
        read_block(region());
      } else {
        const Value made = statement(Phase::run_time);
        module_.insert(into, module_[into].last, made);
      }
    }
    --depth_of_blocks_;
  }

  void read_function() {
    const std::string_view label = in_.label('@');
    const std::string name = in_.quoted();
    std::vector<std::pair<std::string_view, Attributes>> parameters;
    SmallList<TypeId> types;
    in_.expect("(");
    while (!in_.accept(")")) {
      if (!types.empty()) in_.expect(",");
      const std::string_view parameter = in_.label('%');
      in_.expect(":");
      types.push_back(type());
      parameters.emplace_back(parameter, attributes());
    }
    in_.expect(":");
    const FunctionId function = module_.header.entry = module_.add_function(name, type(), types);
    for (uint32_t i = 0; i < parameters.size(); ++i) {
      define(values_, parameters[i].first, module_[function].parameter(i));
      apply(parameters[i].second, module_[function].parameter(i));
    }
    read_block(module_[function].body);
    define(functions_, label, function);
  }

  Member member() {
    Member read{.type = type()};
    read.name = module_.add_text(in_.quoted());
    while (in_.accept(",")) {
      if (in_.accept("offset")) {
        read.offset = in_.word();
      } else {
        in_.expect("access");
        read.access = static_cast<uint16_t>(in_.word());
      }
    }
    read.decorations = attributes().details.decorations;
    return read;
  }

  void read_struct() {
    const std::string_view label = in_.label('$');
    const TypeId id = struct_named(label);
    if (undefined_structs_.erase(label) == 0) module_.refuse(std::string(label) + " is defined twice");
    Struct declaration{.name = module_.add_text(in_.quoted())};
    while (in_.accept(",")) {
      if (in_.accept("block")) {
        declaration.is_block = true;
        declaration.packing = static_cast<Packing>(in_.word());
      } else {
        in_.expect("plain");
        declaration.plain = type();
      }
    }
    in_.expect("{");
    for (in_.end_line(); !in_.accept("}"); in_.end_line()) declaration.members.push_back(member());
    module_.define_struct(id, std::move(declaration));
  }

  /// Says whether the line was one of the header's.
  bool read_header() {
    Header& header = module_.header;
    if (in_.accept("entry")) {
      header.entry = find(functions_, '@');
    } else if (in_.accept("stage")) {
      header.stage = enumerant(spv::ExecutionModelToString);
    } else if (in_.accept("workgroup_size")) {
      const uint32_t axis = in_.word();
      if (axis >= header.workgroup_size.size()) module_.refuse("a workgroup has the axes 0, 1 and 2");
      in_.expect(",");
      header.workgroup_size[axis] = value();
    } else if (in_.accept("mode")) {
      const spv::ExecutionMode mode = enumerant(spv::ExecutionModeToString);
      const SmallList<Operand> with = operands();
      header.modes.push_back({mode, {with.begin(), with.end()}});
    } else if (in_.accept("capability")) {
      header.capabilities.push_back(enumerant(spv::CapabilityToString));
    } else if (in_.accept("extension")) {
      header.extensions.push_back(in_.quoted());
    } else {
      bool is_found = false;
      each_header_number(header, [&]<class Field>(std::string_view name, Field& field) {
        if (is_found || !in_.accept(name)) return;
        field = static_cast<Field>(in_.word());
        is_found = true;
      });
      return is_found;
    }
    return true;
  }

  void read_top_level() {
    if (in_.accept("function")) return read_function();
    if (in_.accept("struct")) return read_struct();
    for (size_t phase = 0; phase < std::size(phase_names); ++phase) {
      if (in_.accept(phase_names[phase])) return static_cast<void>(statement(static_cast<Phase>(phase)));
    }
    if (!read_header()) in_.refuse_next("a definition or a setting");
  }

  Module module_;
  Scanner in_;
  Labels<Value> values_;
  Labels<RegionId> regions_;
  Labels<FunctionId> functions_;
  Labels<TypeId> structs_, undefined_structs_;
  unsigned depth_ = 0, depth_of_blocks_ = 0;
};

}  // namespace text

SPVDSL_INLINE Module parse(std::string_view source) { return text::Reader(source).run(); }

}  // namespace spvdsl::detail::ir
