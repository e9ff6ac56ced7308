// Types. Layout is part of a type's identity: a "laid" type describes memory, and its "plain" twin the values in it.
#pragma once

#include <cstdint>
#include <vector>

#include "spvdsl/ir/core/instruction.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail::ir {

enum class Kind : uint8_t {
  none,
  void_type,
  boolean,
  integer,
  floating,
  vector,  // Long ones too.
  coop_vector,
  matrix,
  array,
  runtime_array,
  structure,
  pointer,
  coop_matrix,  // Operands: element, scope, rows, columns, use.
  tensor,       // Operands: element, rank.
  opaque,       // Any other OpType: images, samplers, tensor layouts and views, and those from SPIR-V intrinsics.
};

/// Memory qualifiers. They are part of a pointer's type, and the emitter writes them as the memory model needs.
enum Access : uint16_t {
  access_coherent = 1,  // At the default scope.
  access_device_coherent = 2,
  access_queue_family_coherent = 4,
  access_workgroup_coherent = 8,
  access_subgroup_coherent = 16,
  access_non_private = 32,
  access_volatile = 64,
  access_restrict = 128,
  access_read_only = 256,
  access_write_only = 512,
  access_non_temporal = 1024,
  access_shader_call_coherent = 2048,
  access_any_coherent = 31 | access_shader_call_coherent,
  /// These two are no qualifiers. The pointer leads into a descriptor heap, and so has no pointee type in SPIR-V.
  access_resource_heap = 0x4000,
  access_sampler_heap = 0x8000,
  access_any_heap = 0xc000,
};

/// What a type holds at any depth, without following pointers.
enum Contents : uint16_t {
  holds_int8 = 1,
  holds_int16 = 2,
  holds_half = 4,
  holds_narrow = 7,
  holds_stored_bool = 8,
  holds_layout = 16,
  holds_runtime_array = 32,
  holds_opaque = 64,
  holds_cooperative = 128,
  holds_sub_byte = 256,
  holds_small_float = 512,
  holds_specialized_size = 1024,
  holds_bool = 2048,
  holds_address = 4096,
};

struct Type {
  Kind kind = Kind::none;
  /// Of a scalar; a vector, matrix or cooperative type repeats these four from its scalar.
  Kind scalar_kind = Kind::none;
  uint8_t bits = 0;
  bool is_signed = false;
  FloatFormat format = FloatFormat::float32;
  /// A 32-bit integer that stands in memory for a bool.
  bool stores_bool = false;
  bool row_major = false;
  /// Of an opaque type, cooperative matrix or tensor.
  uint16_t code = 0;
  /// Access bits of a pointer.
  uint16_t access = 0;
  /// These two are computed from the other fields, and do not distinguish types.
  uint16_t contents = 0;
  uint16_t depth = 0;
  spv::StorageClass storage = spv::StorageClassFunction;
  /// The component, column, array element or pointee.
  TypeId element{};
  /// Components, columns, elements or members, or a tensor's rank; 0 where `extent` decides, and for runtime arrays.
  uint32_t length = 0;
  /// A length that is a specialisation constant.
  Value extent{};
  /// A laid array's or matrix's stride, or a device address's alignment.
  uint32_t stride = 0;
  /// Which of the module's struct declarations this is.
  uint32_t declaration = 0;
  Slice operands{};

  constexpr bool is_scalar() const { return kind >= Kind::boolean && kind <= Kind::floating; }
  constexpr bool is_vector() const { return kind == Kind::vector; }
  constexpr bool is_long_vector() const { return is_vector() && (length < 2 || length > 4); }
  /// Whether a splat can be written out, which needs no extension.
  constexpr bool can_list_components() const { return !extent && length <= 4096; }
  constexpr bool is_array() const { return kind == Kind::array || kind == Kind::runtime_array; }
  constexpr bool is_cooperative() const { return kind == Kind::coop_vector || kind == Kind::coop_matrix; }
  constexpr bool is_address() const {
    return kind == Kind::pointer && storage == spv::StorageClassPhysicalStorageBuffer;
  }
  constexpr bool is_in_heap() const { return (access & access_any_heap) != 0; }
  constexpr bool of_bools() const { return scalar_kind == Kind::boolean; }
  constexpr bool of_integers() const { return scalar_kind == Kind::integer; }
  constexpr bool of_floats() const { return scalar_kind == Kind::floating; }
  /// bfloat16 and below, which convert but have no arithmetic.
  constexpr bool of_small_floats() const { return of_floats() && (contents & holds_small_float) != 0; }
  constexpr bool of_fp8() const { return of_floats() && row_of(format).kind == FloatKind::fp8; }
  /// The microscaling types, which only constants convert to.
  constexpr bool of_microscaled() const { return of_floats() && row_of(format).kind == FloatKind::microscaling; }
  constexpr spv::Op op() const { return static_cast<spv::Op>(code); }
};

enum class Packing : uint8_t { std140, std430, scalar };

inline constexpr uint32_t no_offset = ~0U;

struct Member {
  TypeId type{};
  Text name{};
  uint32_t offset = no_offset;
  uint16_t access = 0;
  Decorations decorations{};
};

struct Struct {
  Text name{};
  std::vector<Member> members{};
  /// An interface block. Whether it is Block or BufferBlock is decided at emission.
  bool is_block = false;
  /// Of a block: the rule for its tail padding, which the offsets do not tell.
  Packing packing = Packing::scalar;
  /// The same struct without layout. Module::plain makes one if a laid struct has none.
  TypeId plain{};
};

struct MatrixShape {
  Value scope, rows, columns, use;
  friend constexpr bool operator==(const MatrixShape&, const MatrixShape&) = default;
};

/// What an image type says, with or without a sampler.
struct Image {
  TypeId scalar{};
  spv::Dim dim = spv::Dim2D;
  bool depth = false;
  bool arrayed = false;
  bool multisampled = false;
  /// Read and written without a sampler. Subpass inputs are such images too.
  bool storage = false;
  spv::ImageFormat format = spv::ImageFormatUnknown;
  bool has_sampler = false;

  /// The components of a direction, gradient or offset: all but the layer.
  constexpr uint32_t axes() const {
    return dim == spv::Dim1D || dim == spv::DimBuffer ? 1 : dim == spv::Dim3D || dim == spv::DimCube ? 3 : 2;
  }
  /// The components that address a texel. A cube of a storage image folds its layer into its face.
  constexpr uint32_t coordinates() const { return axes() + (arrayed && !(storage && dim == spv::DimCube) ? 1 : 0); }
  constexpr bool has_levels() const {
    return !storage && !multisampled && dim != spv::DimBuffer && dim != spv::DimRect;
  }
};

}  // namespace spvdsl::detail::ir
