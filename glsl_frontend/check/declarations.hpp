// The grammar and rules of types, qualifiers, declarations and statements.
#pragma once

#include "check/expr.hpp"
#include "check/qualifiers.hpp"

namespace spvdsl::glsl::detail {

// types.cpp
/// Whether a type's name is `ahead` tokens on.
bool starts_type(Checker& c, uint32_t ahead = 0);
/// A dimension without a size makes a runtime array.
ir::TypeId parse_type(Checker& c);
/// Applies the `[...]` that follow, if any; the first is the outermost.
ir::TypeId parse_dimensions(Checker& c, ir::TypeId element);
/// Fails if the array would be too large.
ir::TypeId array_of(Checker& c, ir::TypeId element, ir::Value length, Location at);
bool is_unsized(const ir::Module& module, ir::TypeId type);
/// Whether a dimension other than the outermost has no size.
bool has_unsized_element(const ir::Module& module, ir::TypeId type);
/// A tensor layout or view type, from the arguments of its name or of the function that creates it.
ir::TypeId addressing_type(Checker& c, Word which, const Call& call);
/// Reports a name that a shader may not declare.
void check_name(Checker& c, const Token& name);

/// A member of a struct or a block, as written.
struct MemberDeclaration {
  Field field;
  Qualifiers qualifiers;
};
std::vector<MemberDeclaration> parse_members(Checker& c);
/// Records the fields of a struct or block whose members are declared.
void define_record(Checker& c, ir::TypeId type, const std::vector<MemberDeclaration>& members, bool is_block);
/// Reports a type that cannot lie in memory that invocations share. `where` is as in "a block".
void check_storable(Checker& c, ir::TypeId type, Location at, std::string_view where);
/// The field's position, or no_member.
uint32_t find_field(const Record& record, Name name);

// precision.cpp
void parse_default_precision(Checker& c);
/// The precision that a declaration has, stated or by default.
Precision precision_of(Checker& c, Precision stated, ir::TypeId type, Location at);
constexpr bool is_relaxed(Precision precision) { return precision == Precision::low || precision == Precision::medium; }
/// Marks every operation that a precise variable depends on.
void propagate_precise(Checker& c);

// declarations.cpp
/// Which sampler the next token names, if any.
SamplerKind sampler_ahead(const Checker& c);
bool starts_declaration(Checker& c);
/// A function's definition too, at global scope.
void parse_declaration(Checker& c);
/// `type name = initializer`, as a loop's condition.
Expr parse_condition_declaration(Checker& c);

// variables.cpp
struct Declarator {
  const Token& name;
  ir::TypeId type;
  const Qualifiers& qualifiers;
};
/// Parses the initializer, if one follows.
SymbolId declare_variable(Checker& c, Declarator declarator);
/// Fails if the name is taken in this scope.
SymbolId declare(Checker& c, const Symbol& symbol);
/// Gives an unsized array the size that its later uses will need: see DeferredNumbers.
DeferredId assume_size(Checker& c, ir::TypeId& type, Location at, Unsized kind);
/// Gives such an array the size that a second declaration states.
void resize(Checker& c, SymbolId id, ir::TypeId type, Location at);
/// The qualifiers have a constant_id.
ir::Value specialization_constant(Checker& c, const Qualifiers& qualifiers, const Token& name, ir::Value initial);
/// Records a variable that is precise, or has a member that is.
void note_precise(Checker& c, ir::Value variable, ir::TypeId type, uint16_t traits);

// initializers.cpp
/// The value has `type`, with sizes for the dimensions that had none.
Expr parse_initializer(Checker& c, ir::TypeId type);
/// `type` with the sizes it lacks taken from `sized`.
ir::TypeId take_sizes(Checker& c, ir::TypeId type, ir::TypeId sized);

// interface/blocks.cpp
void parse_block(Checker& c, const Qualifiers& qualifiers);
inline constexpr uint32_t default_reference_alignment = 16;
/// The block that the members between the braces make. Nothing is declared.
ir::TypeId parse_block_members(Checker& c, const Qualifiers& qualifiers, const Token& name);
/// Blocks of different storage may share a name, which nothing else may have.
void declare_block_name(Checker& c, const Qualifiers& qualifiers, const Token& name);
void declare_reference_ahead(Checker& c, const Qualifiers& qualifiers, const Token& name);
void finish_references(Checker& c);

// interface/resources.cpp
/// A uniform that is no block.
ir::Value declare_handle(Checker& c, Declarator& declarator);
/// An image type, or an array of them, with the format that the qualifiers give it.
ir::TypeId apply_format(Checker& c, ir::TypeId type, const Qualifiers& qualifiers, Location at);
void bind_resource(Checker& c, ir::Value variable, const Qualifiers& qualifiers, Location at);
void bind_the_rest(Checker& c);

// interface/varyings.cpp
ir::Value declare_varying(Checker& c, const Declarator& declarator);
/// The instance's type is the block, or an array of it.
ir::Value declare_varying_block(Checker& c, const Declarator& instance, const std::vector<MemberDeclaration>& members);
bool holds_long_vector(const ir::Module& module, ir::TypeId type);
/// Which of `patch`, `perprimitiveEXT` and `pervertexEXT` the stage's inputs or outputs can be.
uint16_t traits_of_rates(const Checker& c, bool of_outputs);
void check_invariant(Checker& c, Storage storage, Location at);
void decorate_interpolation(Checker& c, ir::Decorations& list, uint16_t traits);
/// Reports a clash with another input or output.
void claim_locations(Checker& c, const Varying& varying);
void locate_the_rest(Checker& c);

// interface/arrayed.cpp
/// What a variable or block with these qualifiers has one element for.
Per elements_per(const Checker& c, const Qualifiers& qualifiers);
/// Gives the array the size that the stage's layout asks for, or a deferred one if that is still to come.
DeferredId size_arrayed(Checker& c, Declarator& declarator, Per per);
/// The same for any declaration: what is not arrayed gets assume_size().
DeferredId size_declared(Checker& c, Declarator& declarator, Unsized kind);
/// Sizes or checks the arrays that were declared before `item` gave their number of elements.
void size_waiting(Checker& c, Per per, const LayoutItem& item);
/// Fails if the lvalue is a tessellation control shader's output for another invocation's vertex.
void check_own_vertex(Checker& c, const Expr& e);

// interface/primitives.cpp
/// Takes the qualifiers about primitives and vertices from `layout(...) in;` or `layout(...) out;`.
void set_primitives(Checker& c, const Qualifiers& qualifiers);
/// Records the stream of an output. Its members, if it has any, must agree with it.
void assign_stream(Checker& c, ir::Value variable, const Qualifiers& qualifiers,
                   const std::vector<MemberDeclaration>& members = {});
void finish_primitives(Checker& c);

// interface/payloads.cpp
/// A variable or a block whose storage is_payload().
ir::Value declare_payload(Checker& c, const Declarator& declarator);
/// The payload of this kind, or of its incoming twin, at the location that an argument gives.
ir::Value payload_at(Checker& c, const Expr& location, Storage storage);
/// Why this stage cannot write such a variable; null if it can.
const char* payload_write_fault(const Checker& c, Storage storage);
void finish_payloads(Checker& c);

// interface/tile_images.cpp
/// An attachmentEXT, or an array of them.
bool is_tile_image(const Checker& c, ir::TypeId type);
ir::Value declare_tile_image(Checker& c, const Declarator& declarator);
/// Reports locations that clash, among them or with an output's.
void check_tile_images(Checker& c);

// interface/feedback.cpp
/// Records the xfb_ qualifiers of an output, or of the default for outputs if there is no variable.
void capture_variable(Checker& c, ir::Value variable, ir::TypeId type, const Qualifiers& qualifiers);
/// The offset at which each member is captured, or ir::no_offset.
std::vector<uint32_t> capture_members(Checker& c, const Qualifiers& block,
                                      const std::vector<MemberDeclaration>& members);
void capture_in_buffer(Checker& c, ir::Value variable, const Qualifiers& qualifiers);
void finish_feedback(Checker& c);

// interface/stage_layout.cpp
/// `layout(...) in;` and its like.
void declare_defaults(Checker& c, const Qualifiers& qualifiers);
/// Sets an execution mode, of which only one from `first` to `last` may be set.
void set_exclusive_mode(Checker& c, const LayoutItem& item, spv::ExecutionMode first, spv::ExecutionMode last);
/// Settles the workgroup's size, and gives it as a uvec3.
ir::Value fix_workgroup_size(Checker& c);
void finish_stage(Checker& c);

// builtins/variables.cpp
/// False if the name is no built-in that can be redeclared.
bool redeclare_builtin(Checker& c, const Declarator& declarator);
void redeclare_per_vertex(Checker& c, const Qualifiers& block, const std::vector<MemberDeclaration>& members);
void finish_builtins(Checker& c);

// builtins/vertex_blocks.cpp
/// gl_in, gl_out, gl_MeshVerticesEXT or gl_MeshPrimitivesEXT, at its first use. None for any other name.
SymbolId declare_vertex_block(Checker& c, const Token& name);
/// From the brace to the semicolon. False if `name` is that of no built-in block.
bool parse_builtin_block(Checker& c, const Qualifiers& qualifiers, const Token& name);
/// Reports a member of one of those blocks whose extension is not enabled.
void require_vertex_member(Checker& c, const Token& field);
void suggest_vertex_blocks(NearestName& nearest);

// builtins/constants.cpp
/// None if there is no such constant.
ir::Value builtin_constant(Checker& c, const Token& name);
/// False unless this is `const bool gl_EnableOpacityMicromapEXT = ...`, the one constant that can be redeclared.
bool redeclare_builtin_constant(Checker& c, const Declarator& declarator);
/// Adds the execution mode that tells that constant's value.
void state_micromap_switch(Checker& c);
void suggest_builtin_constants(NearestName& nearest);

// attributes.cpp
/// What `[[...]]` asked for.
struct Attributes {
  Location at = Location::none;
  uint32_t selection = 0;
  uint32_t loop = 0;
  /// The parameter of each loop control bit from DependencyLength on.
  std::array<uint32_t, 6> loop_parameters{};
  uint32_t function = 0;
  /// What only main() can ask for.
  enum Entry : uint32_t { uniform_control_flow = 1, maximal_reconvergence = 2 };
  uint32_t entry = 0;
};
bool starts_attributes(const Checker& c);
void parse_attributes(Checker& c, Attributes& attributes);
/// SPIR-V's loop control mask, then its parameters.
ir::SmallList<uint32_t> loop_control(const Attributes& attributes);

// functions.cpp
/// From the opening parenthesis on.
void parse_function(Checker& c, const Declarator& head, Attributes attributes);
/// Reports recursion, and calls of functions that have no body.
void check_calls(Checker& c);

// image_parameters.cpp

void give_parameters_formats(Checker& c);

// statements.cpp
/// `{ statement* }`, in the current scope.
void parse_statement_list(Checker& c);

// intrinsics.cpp
void parse_spirv_qualifier(Checker& c, Qualifiers& qualifiers);
void parse_spirv_execution_mode(Checker& c);
ir::TypeId parse_spirv_type(Checker& c);
void apply_spirv_decorations(Checker& c, ir::Decorations& list, const Qualifiers& qualifiers);
Expr call_instruction(Checker& c, const UserFunction& function, const Call& call);

}  // namespace spvdsl::glsl::detail
