// The interface of a SPIR-V module, read from its words: ours or another compiler's.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl {

/// A name is empty where the module has none. Every `type` and `element` is an index into `types`.
struct Reflection {
  enum class TypeKind : uint8_t {
    other,
    boolean,
    sint,
    uint,
    floating,
    vector,
    matrix,
    array,
    runtime_array,
    structure,
    pointer,
    image,
    sampler,
    sampled_image,
    tensor,
    acceleration_structure,
  };

  struct Member {
    std::string name;
    uint32_t type = 0;
    uint32_t offset = 0;
    uint32_t matrix_stride = 0;  // of a matrix, or of the matrices in an array
    bool row_major = false;
    uint64_t size = 0;
  };

  struct Image {
    spv::Dim dim = spv::Dim2D;
    spv::ImageFormat format = spv::ImageFormatUnknown;
    bool depth = false;
    bool arrayed = false;
    bool multisampled = false;
    bool storage = false;
  };

  struct Type {
    TypeKind kind = TypeKind::other;
    FloatFormat format = FloatFormat::float32;  // of a float
    uint32_t width = 0;                         // of a number, in bits
    uint32_t element = 0;                       // the component, column, element, texel or image
    uint32_t count = 0;                         // of components, columns or elements; a tensor's rank
    uint32_t stride = 0;                        // of an array, if it has one
    uint64_t size = 0;                          // up to the last byte used; a runtime array counts as empty
    std::string name;
    std::vector<Member> members;
    Image image;
    uint32_t pointee = 0;  // of a pointer that has a type
  };

  enum class BindingKind : uint8_t {
    storage_buffer,
    uniform_buffer,
    sampler,
    combined_image_sampler,
    sampled_image,
    storage_image,
    uniform_texel_buffer,
    storage_texel_buffer,
    input_attachment,
    tensor,
    acceleration_structure,
  };

  /// Several may share a set and binding, as views of one resource.
  struct Binding {
    std::string name;  // of the variable; a block's own name is its type's
    uint32_t set = 0;
    uint32_t binding = 0;
    BindingKind kind = BindingKind::storage_buffer;
    uint32_t type = 0;   // of one resource
    uint32_t count = 1;  // of resources; 0 for an array of unknown length
    bool readable = true;
    bool writable = false;
  };

  struct PushConstants {
    std::string name;
    uint32_t type = 0;
  };

  struct SpecConstant {
    std::string name;
    uint32_t id = 0;
    uint32_t type = 0;
    uint64_t default_bits = 0;  // zero-extended from the type's width
  };

  /// A stage's input or output.
  struct Variable {
    std::string name;
    uint32_t type = 0;
    std::optional<uint32_t> location;
    uint32_t component = 0;
    std::optional<spv::BuiltIn> built_in;
    bool per_patch = false;
    bool per_primitive = false;
  };

  /// What a task shader hands to mesh shaders, or ray tracing shaders to each other. `storage` tells which.
  struct Payload {
    std::string name;
    uint32_t type = 0;
    spv::StorageClass storage = spv::StorageClassRayPayloadKHR;
  };

  struct EntryPoint {
    std::string name;
    spv::ExecutionModel stage = spv::ExecutionModelGLCompute;
    std::array<uint32_t, 3> workgroup_size = {0, 0, 0};  // zeros for a stage without workgroups
    std::vector<Variable> inputs;
    std::vector<Variable> outputs;
    uint32_t output_vertices = 0;    // of a patch, or the most that a geometry or mesh shader gives
    uint32_t output_primitives = 0;  // the most that a mesh shader gives
  };

  uint32_t version = 0;  // as in the header: 0x00010300 is SPIR-V 1.3
  std::vector<spv::Capability> capabilities;
  std::vector<std::string> extensions;
  std::vector<EntryPoint> entry_points;
  std::vector<Binding> bindings;  // by set, then binding
  std::vector<PushConstants> push_constants;
  std::vector<SpecConstant> spec_constants;  // by id
  uint64_t shared_bytes = 0;                 // padded as std430 would, in the order of declaration
  std::vector<Type> types;                   // each refers only to earlier ones, except by `pointee`

  /// What a module from this library needs of its pipeline: one subgroup size (0 if any will do), and full subgroups.
  uint32_t subgroup_size = 0;
  bool full_subgroups = false;

  std::vector<Payload> payloads;
  std::vector<PushConstants> shader_records;  // shaderRecordEXT blocks

  /// A type as GLSL spells it: "float", "u8vec4", "Particle[]".
  SPVDSL_INLINE std::string type_name(uint32_t type) const;
};

/// A value for the specialisation constant `id`, as the bits of its type.
struct SpecBits {
  uint32_t id = 0;
  uint64_t bits = 0;
};

/// Sizes that depend on specialisation constants are worked out from `specialisation`, else from the defaults.
/// Throws an Error for words that it cannot read. It is no validator: a module that it accepts may still be invalid.
SPVDSL_INLINE Reflection reflect(std::span<const uint32_t> words, std::span<const SpecBits> specialisation = {});

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/reflect/reflect.ipp"
#endif
