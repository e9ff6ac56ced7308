// The module-level half of emission. A type, constant or variable is declared when its id is first asked for, so what
// nothing uses costs neither words nor capabilities.
#pragma once

#include <array>
#include <map>
#include <utility>

#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/spirv/emit/section.hpp"

namespace spvdsl::detail::spirv {

class Declarations {
 public:
  SPVDSL_INLINE Declarations(const ir::Module& source, const Target& target);

  const ir::Module& module;
  const uint32_t minor;
  analysis::Requirements needs;
  Section imports, strings, names, annotations, globals;
  /// The variables that the entry point lists.
  ir::Pool<Id> entry_variables;
  /// Every function whose id was asked for, in that order.
  ir::Pool<ir::FunctionId> functions;

  Id fresh() { return bound_++; }
  Id bound() const { return bound_; }

  Id id(ir::TypeId type) { return type_ids_[type.index] != 0 ? type_ids_[type.index] : declare_type(type); }
  bool is_declared(ir::TypeId type) const { return type_ids_[type.index] != 0; }
  Id id(ir::Value value) { return value_ids_[value.index] != 0 ? value_ids_[value.index] : declare_value(value); }
  /// 0 for a value that has no id yet.
  Id known_id(ir::Value value) const { return value_ids_[value.index]; }
  SPVDSL_INLINE Id id(ir::FunctionId function);
  /// A new id for the result of an instruction in a function.
  Id define(ir::Value value) { return value_ids_[value.index] = fresh(); }
  /// Lets a value share an id that exists.
  void alias(ir::Value value, Id existing) { value_ids_[value.index] = existing; }
  SPVDSL_INLINE Id uint_constant(uint32_t number);
  SPVDSL_INLINE Id string(ir::Text text);
  /// A type that is declared only once, however often it is asked for. Arrays differ by `stride` too.
  SPVDSL_INLINE Id unique_type(spv::Op op, Words operands, uint32_t stride = 0);
  SPVDSL_INLINE uint32_t default_scope() const;
  /// The type as it lies in a descriptor heap.
  SPVDSL_INLINE Id heap_type(ir::TypeId type);

  /// Any operand but those that stand for memory operands.
  SPVDSL_INLINE void append(WordList& words, ir::Operand operand);
  SPVDSL_INLINE void decorate(Id target, spv::Decoration kind, Words operands = {});
  /// Gives a result its name, decorations and marks.
  void annotate(Id target, ir::Value value) {
    const ir::Details& details = module.details(value);
    const spv::Op op = module[value].op();
    if (details.name || details.decorations || module[value].marks != 0 || op == spv::OpVariable ||
        op == spv::OpFunctionParameter) {
      write_annotations(target, value);
    }
  }
  /// Writes out the parts of a splat where their number is known, which needs no extension. Gives the opcode.
  SPVDSL_INLINE spv::Op composite_parts(WordList& words, ir::Value composite, Id first_part);

 private:
  struct UniqueType {
    size_t start;
    uint32_t stride;
  };
  struct Uint {
    uint32_t number;
    Id id;
  };
  struct Address {
    ir::TypeId pointee;
    Id id;
  };
  /// What has been declared for a type that holds descriptors.
  struct InHeap {
    Id type = 0, size = 0, alignment = 0;
    /// Of a struct's last member.
    Id last_offset = 0;
  };
  static constexpr uint32_t whole = ~0U;

  SPVDSL_INLINE Id declare_type(ir::TypeId id);
  SPVDSL_INLINE Id spell_type(ir::TypeId id);
  SPVDSL_INLINE Id spell_float(const ir::Type& type);
  SPVDSL_INLINE Id spell_pointer(const ir::Type& type);
  SPVDSL_INLINE Id spell_struct(ir::TypeId id);
  SPVDSL_INLINE void annotate_member(Id target, uint32_t position, const ir::Member& member);
  SPVDSL_INLINE Id length_of(const ir::Type& type);
  SPVDSL_INLINE spv::StorageClass storage_of(const ir::Type& pointer);
  SPVDSL_INLINE Id declare_value(ir::Value value);
  SPVDSL_INLINE Id declare_one_value(ir::Value value);
  SPVDSL_INLINE Id declare_scalar(ir::Value value);
  SPVDSL_INLINE Id declare_variable(ir::Value value);
  SPVDSL_INLINE Id declare_heap(ir::Value variable);
  InHeap& in_heap(ir::TypeId type) {
    in_heap_.resize(module.type_count());
    return in_heap_[type.index];
  }
  SPVDSL_INLINE Id spell_heap_struct(ir::TypeId type);
  // These give constants of type uint. A member may state the size of its descriptors.
  SPVDSL_INLINE Id heap_size(ir::TypeId type, ir::Decorations of_member = {});
  SPVDSL_INLINE Id heap_alignment(ir::TypeId type, ir::Decorations of_member = {});
  SPVDSL_INLINE Id heap_stride(const ir::Type& array);
  SPVDSL_INLINE Id spec_operation(ir::TypeId type, spv::Op op, Words operands);
  SPVDSL_INLINE Id rounded_up(Id number, Id multiple);
  SPVDSL_INLINE Id import(ir::Text name);
  SPVDSL_INLINE void write_annotations(Id target, ir::Value value);
  SPVDSL_INLINE void decorate_part(Id target, uint32_t member, spv::Decoration kind, Words operands = {},
                                   spv::Op op = spv::OpDecorate);
  SPVDSL_INLINE void decorate_all(Id target, uint32_t member, ir::Decorations list);
  SPVDSL_INLINE void decorate_access(Id target, uint32_t member, unsigned access);

  Id bound_ = 1;
  ir::Pool<Id> type_ids_, value_ids_, function_ids_;
  ir::Pool<UniqueType> unique_types_;
  ir::InternTable type_table_;
  ir::Pool<Uint> uints_;
  ir::InternTable uint_table_;
  std::map<std::string_view, Id> string_ids_, import_ids_;
  /// Addresses of structs, by struct: each is declared forward, and defined once no type is half written.
  ir::Pool<Address> addresses_;
  size_t addresses_defined_ = 0;
  /// By struct; empty until one is needed.
  ir::Pool<Id> address_ids_;
  unsigned type_depth_ = 0;
  /// Before SPIR-V 1.3, storage buffers are Uniform BufferBlocks where they can be.
  bool uses_buffer_blocks_;
  /// By type.
  ir::Pool<bool> buffer_blocks_;
  unsigned shared_blocks_ = 0;
  unsigned variables_ = 0;
  /// By type; empty until one is needed.
  ir::Pool<InHeap> in_heap_;
  /// The variables of the resource heap and the sampler heap.
  std::array<Id, 2> heaps_{};
};

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/emit/declare_heaps.ipp"
#include "spvdsl/spirv/emit/declare_types.ipp"
#include "spvdsl/spirv/emit/declare_values.ipp"
#endif
