// Precision qualifiers, and `precise`.
#include <algorithm>

#include "check/declarations.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::glsl::detail {
namespace {

/// The type that a `precision` statement names to cover this one; none if it takes no precision.
ir::TypeId precision_class(const ir::Module& module, ir::TypeId type) {
  const ir::TypeId id = ir::innermost(module, type);
  const ir::Type element = module[id];
  if (is_basic(element) && element.bits == 32) return element.of_floats() ? ir::float_type : ir::int_type;
  const bool is_image = element.op() == spv::OpTypeImage || element.op() == spv::OpTypeSampledImage;
  return element.kind == ir::Kind::opaque && (is_image || element.op() == spv::OpTypeSampler) ? id : ir::TypeId{};
}

/// The default precision of a type, or none where ESSL makes the shader state one.
Precision predeclared_precision(const Checker& c, ir::TypeId type) {
  if (!c.version.es) return Precision::high;
  if (type == ir::int_type) return c.stage.is_highp_by_default ? Precision::high : Precision::medium;
  if (type == ir::float_type) return c.stage.is_highp_by_default ? Precision::high : Precision::none;
  if (c.module[type].op() == spv::OpTypeSampler) return Precision::high;
  // Of the images, only sampler2D, samplerCube and their textures have one.
  const ir::Image image = *ir::image_in(c.module, type);
  const bool is_plain =
      image.scalar == ir::float_type && !image.depth && !image.arrayed && !image.multisampled && !image.storage;
  return is_plain && (image.dim == spv::Dim2D || image.dim == spv::DimCube) ? Precision::low : Precision::none;
}

struct Write {
  ir::Value variable, value;
};

/// Every value that flows into a variable, ordered by variable.
std::vector<Write> find_writes(const ir::Module& module) {
  std::vector<Write> writes;
  for (ir::Value id{1}; id.index < module.value_count(); ++id.index) {
    if (module[id].op() == spv::OpStore)
      writes.push_back(
          {ir::root_of(module, ir::input(module, id, ir::Role::pointer)), ir::input(module, id, ir::Role::stored)});
    if (module[id].op() == spv::OpVariable && ir::has_operand(module, id, ir::Role::initial))
      writes.push_back({id, ir::input(module, id, ir::Role::initial)});
  }
  std::ranges::sort(writes, {}, [](const Write& write) { return write.variable.index; });
  return writes;
}

}  // namespace

// "precision" precision type ";"
void parse_default_precision(Checker& c) {
  c.advance();
  if (c.word() != Word::precision_qualifier) c.fail_expected("lowp, mediump or highp");
  const auto precision = static_cast<Precision>(c.info(c.advance().name).keyword.data);
  const Location at = c.here();
  const ir::TypeId type = parse_type(c);
  if (precision_class(c.module, type) != type) {
    c.fail(at, "a default precision is for float, int or an opaque type, not for {}", type);
  }
  c.expect(TokenKind::semicolon);
  const auto replaced = std::ranges::find_if(c.default_precisions, [&](const DefaultPrecision& each) {
    return each.type == type && each.depth == c.symbols.depth();
  });
  if (replaced != c.default_precisions.end()) c.default_precisions.erase(replaced);
  c.default_precisions.push_back({type, precision, c.symbols.depth()});
}

Precision precision_of(Checker& c, Precision stated, ir::TypeId type, Location at) {
  if (stated == Precision::none && c.default_precisions.empty() && !c.version.es) return Precision::high;
  const ir::TypeId covering = precision_class(c.module, type);
  if (!covering && stated != Precision::none) c.error(at, "{} takes no precision qualifier", type);
  if (!covering) return Precision::high;
  if (stated != Precision::none) return stated;
  for (size_t i = c.default_precisions.size(); i-- > 0;) {
    if (c.default_precisions[i].type == covering) return c.default_precisions[i].precision;
  }
  if (const Precision precision = predeclared_precision(c, covering); precision != Precision::none) return precision;
  c.error(at, "{} has no default precision here", covering)
      .note(Location::none, "add 'precision mediump {};' before this", c.module.name_of(covering));
  c.default_precisions.insert(c.default_precisions.begin(), {covering, Precision::high, 0});
  return Precision::high;
}

// A variable is precise as a whole, and so is every variable that it is computed from.
void propagate_precise(Checker& c) {
  if (c.precise.empty()) return;
  ir::Module& module = c.module;
  const std::vector<Write> writes = find_writes(module);
  std::vector<bool> seen(module.value_count());
  std::vector<ir::Value> pending = std::move(c.precise);
  while (!pending.empty()) {
    const ir::Value id = pending.back();
    pending.pop_back();
    if (seen[id.index] || module.is_static(id)) continue;
    seen[id.index] = true;
    if (ir::operation(module[id].op()).can_contract()) module.edit(id).marks |= ir::mark_precise;
    for (const ir::Operand operand : module.operands(id)) {
      if (operand.is_value()) pending.push_back(operand.value());
    }
    const auto into =
        std::ranges::equal_range(writes, id.index, {}, [](const Write& write) { return write.variable.index; });
    for (const Write& write : into) pending.push_back(write.value);
  }
}

}  // namespace spvdsl::glsl::detail
