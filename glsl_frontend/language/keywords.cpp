#include "language/keywords.hpp"

#include <algorithm>
#include <span>

#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::glsl::detail {
namespace {

using ir::Scalar;

struct Numeric {
  Scalar scalar;
  uint8_t rows, columns, unused;
};

struct Image {
  enum Use : uint32_t { combined, texture, storage };
  uint32_t scalar : 8, dimensions : 14, use : 2, shadow : 1, arrayed : 1, multisampled : 1, unused : 5;
};

constexpr uint32_t numeric(Scalar scalar, uint8_t rows = 1, uint8_t columns = 1) {
  return std::bit_cast<uint32_t>(Numeric{scalar, rows, columns, 0});
}
template <class Enum>
constexpr uint32_t data(Enum value) {
  return static_cast<uint32_t>(value);
}

constexpr Since long_vector = with({"GL_EXT_long_vector"});
constexpr Since integer_matrix = with({"GL_NV_integer_cooperative_matrix"});
constexpr Since no_perspective{140, 0, {"GL_NV_shader_noperspective_interpolation"}};
constexpr Since sample{400, 320, {"GL_ARB_gpu_shader5", "GL_OES_shader_multisample_interpolation"}};
constexpr Since per_vertex = with({"GL_EXT_fragment_shader_barycentric"});
constexpr Since per_vertex_nv = with({"GL_NV_fragment_shader_barycentric"});
constexpr Since reserved_in_420{420, 310};
constexpr Since non_temporal = with({"GL_EXT_nontemporal_keyword"});
constexpr Since demote = with({"GL_EXT_demote_to_helper_invocation"});
constexpr Since terminate = with({"GL_EXT_terminate_invocation"});
constexpr Since subroutines{400, 310};

struct KeywordRow {
  std::string_view name;
  Keyword keyword;
};

constexpr Keyword reserved{Word::reserved};

constexpr KeywordRow listed_keywords[] = {
    {"void", {Word::void_type}},
    {"bool", {Word::numeric_type, numeric(Scalar::boolean)}},
    {"int", {Word::numeric_type, numeric(Scalar::i32)}},
    {"uint", {Word::numeric_type, numeric(Scalar::u32)}},
    {"float", {Word::numeric_type, numeric(Scalar::f32)}},
    {"double", {Word::numeric_type, numeric(Scalar::f64), &since::doubles}},
    {"int8_t", {Word::numeric_type, numeric(Scalar::i8), &since::int8_storage}},
    {"uint8_t", {Word::numeric_type, numeric(Scalar::u8), &since::int8_storage}},
    {"int16_t", {Word::numeric_type, numeric(Scalar::i16), &since::int16_storage}},
    {"uint16_t", {Word::numeric_type, numeric(Scalar::u16), &since::int16_storage}},
    {"int32_t", {Word::numeric_type, numeric(Scalar::i32), &since::sized_int32}},
    {"uint32_t", {Word::numeric_type, numeric(Scalar::u32), &since::sized_int32}},
    {"int64_t", {Word::numeric_type, numeric(Scalar::i64), &since::int64}},
    {"uint64_t", {Word::numeric_type, numeric(Scalar::u64), &since::int64}},
    {"float16_t", {Word::numeric_type, numeric(Scalar::f16), &since::half_storage}},
    {"float32_t", {Word::numeric_type, numeric(Scalar::f32), &since::sized_float32}},
    {"float64_t", {Word::numeric_type, numeric(Scalar::f64), &since::sized_float64}},
    {"sampler", {Word::opaque_type, spv::OpTypeSampler}},
    {"samplerShadow", {Word::opaque_type, spv::OpTypeSampler}},
    {"rayQueryEXT", {Word::opaque_type, spv::OpTypeRayQueryKHR, &since::ray_query}},
    {"hitObjectEXT", {Word::opaque_type, spv::OpTypeHitObjectEXT, &since::reordering}},
    {"accelerationStructureEXT", {Word::opaque_type, spv::OpTypeAccelerationStructureKHR, &since::rays}},
    {"coopmat", {Word::coop_matrix, 0, &since::coop_matrix}},
    {"fcoopmatNV", {Word::older_matrix, 0, &since::older_matrix}},
    {"icoopmatNV", {Word::older_matrix, 0, &integer_matrix}},
    {"ucoopmatNV", {Word::older_matrix, 0, &integer_matrix}},
    {"coopvecNV", {Word::coop_vector, 0, &since::coop_vector}},
    {"vector", {Word::long_vector, 0, &long_vector}},
    {"tensorARM", {Word::tensor, 0, &since::tensors}},
    {"tensorLayoutNV", {Word::tensor_layout, 0, &since::coop_matrix2}},
    {"tensorViewNV", {Word::tensor_view, 0, &since::coop_matrix2}},
    {"spirv_type", {Word::spirv_type, 0, &since::intrinsics}},
    {"struct", {Word::structure}},

    {"const", {Word::storage, data(Storage::constant)}},
    {"in", {Word::storage, data(Storage::in)}},
    {"out", {Word::storage, data(Storage::out)}},
    {"inout", {Word::storage, data(Storage::inout)}},
    {"uniform", {Word::storage, data(Storage::uniform)}},
    {"buffer", {Word::storage, data(Storage::buffer), &since::buffers}},
    {"shared", {Word::storage, data(Storage::shared)}},
    {"taskPayloadSharedEXT", {Word::storage, data(Storage::task_payload), &since::meshes}},
    {"rayPayloadEXT", {Word::storage, data(Storage::ray_payload), &since::ray_tracing}},
    {"rayPayloadInEXT", {Word::storage, data(Storage::incoming_ray_payload), &since::ray_tracing}},
    {"callableDataEXT", {Word::storage, data(Storage::callable_data), &since::ray_tracing}},
    {"callableDataInEXT", {Word::storage, data(Storage::incoming_callable_data), &since::ray_tracing}},
    {"hitAttributeEXT", {Word::storage, data(Storage::hit_attribute), &since::ray_tracing}},
    {"hitObjectAttributeEXT", {Word::storage, data(Storage::hit_object_attribute), &since::reordering}},
    {"tileImageEXT", {Word::storage, data(Storage::tile_image), &since::tile_images}},
    {"resourceheap", {Word::storage, data(Storage::resource_heap), &since::structured_heaps}},
    {"samplerheap", {Word::storage, data(Storage::sampler_heap), &since::structured_heaps}},
    {"attribute", {Word::storage, data(Storage::none)}},
    {"varying", {Word::storage, data(Storage::none)}},
    {"lowp", {Word::precision_qualifier, data(Precision::low)}},
    {"mediump", {Word::precision_qualifier, data(Precision::medium)}},
    {"highp", {Word::precision_qualifier, data(Precision::high)}},
    {"coherent", {Word::memory, ir::access_coherent, &since::images}},
    {"devicecoherent", {Word::memory, ir::access_device_coherent, &since::memory_scopes}},
    {"queuefamilycoherent", {Word::memory, ir::access_queue_family_coherent, &since::memory_scopes}},
    {"workgroupcoherent", {Word::memory, ir::access_workgroup_coherent, &since::memory_scopes}},
    {"subgroupcoherent", {Word::memory, ir::access_subgroup_coherent, &since::memory_scopes}},
    {"shadercallcoherent", {Word::memory, ir::access_shader_call_coherent, &since::ray_tracing}},
    {"nonprivate", {Word::memory, ir::access_non_private, &since::memory_scopes}},
    {"volatile", {Word::memory, ir::access_volatile, &since::images}},
    {"restrict", {Word::memory, ir::access_restrict, &since::images}},
    {"readonly", {Word::memory, ir::access_read_only, &since::images}},
    {"writeonly", {Word::memory, ir::access_write_only, &since::images}},
    {"nontemporal", {Word::memory, ir::access_non_temporal, &non_temporal}},
    {"flat", {Word::trait, trait_flat}},
    {"smooth", {Word::trait, trait_smooth}},
    {"noperspective", {Word::trait, trait_no_perspective, &no_perspective}},
    {"pervertexEXT", {Word::trait, trait_per_vertex, &per_vertex}},
    {"pervertexNV", {Word::trait, trait_per_vertex, &per_vertex_nv}},
    {"perprimitiveEXT", {Word::trait, trait_per_primitive, &since::meshes}},
    {"patch", {Word::trait, trait_patch, &since::tessellation}},
    {"centroid", {Word::trait, trait_centroid}},
    {"sample", {Word::trait, trait_sample, &sample}},
    {"invariant", {Word::trait, trait_invariant}},
    {"precise", {Word::trait, trait_precise, &since::gpu_shader5}},
    {"nonuniformEXT", {Word::trait, trait_non_uniform, &since::non_uniform}},
    {"spirv_by_reference", {Word::trait, trait_by_reference, &since::intrinsics}},
    {"spirv_literal", {Word::trait, trait_literal, &since::intrinsics}},
    {"layout", {Word::layout}},
    {"spirv_instruction", {Word::spirv_qualifier, spv::OpExtInst, &since::intrinsics}},
    {"spirv_decorate", {Word::spirv_qualifier, spv::OpDecorate, &since::intrinsics}},
    {"spirv_decorate_id", {Word::spirv_qualifier, spv::OpDecorateId, &since::intrinsics}},
    {"spirv_decorate_string", {Word::spirv_qualifier, spv::OpDecorateString, &since::intrinsics}},
    {"spirv_storage_class", {Word::spirv_qualifier, spv::OpVariable, &since::intrinsics}},
    {"spirv_execution_mode", {Word::spirv_execution_mode, spv::OpExecutionMode, &since::intrinsics}},
    {"spirv_execution_mode_id", {Word::spirv_execution_mode, spv::OpExecutionModeId, &since::intrinsics}},

    {"precision", {Word::precision}},
    {"true", {Word::truth, 1}},
    {"false", {Word::truth, 0}},
    {"if", {Word::if_}},
    {"else", {Word::else_}},
    {"switch", {Word::switch_}},
    {"case", {Word::case_}},
    {"default", {Word::default_}},
    {"while", {Word::while_}},
    {"do", {Word::do_}},
    {"for", {Word::for_}},
    {"break", {Word::break_}},
    {"continue", {Word::continue_}},
    {"return", {Word::return_}},
    {"discard", {Word::stage_exit, spv::OpKill}},
    {"demote", {Word::stage_exit, spv::OpDemoteToHelperInvocation, &demote}},
    {"terminateInvocation", {Word::stage_exit, spv::OpTerminateInvocation, &terminate}},
    {"ignoreIntersectionEXT", {Word::stage_exit, spv::OpIgnoreIntersectionKHR, &since::ray_tracing}},
    {"terminateRayEXT", {Word::stage_exit, spv::OpTerminateRayKHR, &since::ray_tracing}},

    {"atomic_uint", {Word::not_in_vulkan, 0, &since::images}},
    {"subroutine", {Word::not_in_vulkan, 0, &subroutines}},
    {"resource", {Word::reserved, 0, &reserved_in_420}},
    // clang-format off
    {"common", reserved}, {"partition", reserved}, {"active", reserved}, {"asm", reserved}, {"class", reserved},
    {"union", reserved}, {"enum", reserved}, {"typedef", reserved}, {"template", reserved}, {"this", reserved},
    {"goto", reserved}, {"inline", reserved}, {"noinline", reserved}, {"public", reserved}, {"static", reserved},
    {"extern", reserved}, {"external", reserved}, {"interface", reserved}, {"long", reserved}, {"short", reserved},
    {"half", reserved}, {"fixed", reserved}, {"unsigned", reserved}, {"superp", reserved}, {"input", reserved},
    {"output", reserved}, {"hvec2", reserved}, {"hvec3", reserved}, {"hvec4", reserved}, {"fvec2", reserved},
    {"fvec3", reserved}, {"fvec4", reserved}, {"filter", reserved}, {"sizeof", reserved}, {"cast", reserved},
    {"namespace", reserved}, {"using", reserved}, {"sampler3DRect", reserved},
    // clang-format on
};

/// The IEEE formats come first, and have rows here since each has several names and extensions.
constexpr std::span small_floats =
    std::span(spvdsl::detail::float_rows).subspan<static_cast<size_t>(FloatFormat::bfloat16)>();

constexpr auto keyword_rows = [] {
  std::array<KeywordRow, small_floats.size() + std::size(listed_keywords)> rows{};
  auto next = std::ranges::copy(listed_keywords, rows.begin()).out;
  for (const auto& row : small_floats) {
    *next++ = {row.glsl.scalar,
               {Word::numeric_type, numeric(ir::scalar_of(row.format)), &since::values_of(row.format)}};
  }
  return rows;
}();
constexpr NameIndex keyword_index(keyword_rows);

/// What comes before "vec" or "mat".
struct Prefix {
  std::string_view text;
  Scalar scalar;
  const Since* vectors;
  const Since* matrices = nullptr;
};

constexpr Prefix prefixes[] = {
    {"", Scalar::f32, &since::always, &since::always},
    {"u", Scalar::u32, &since::always},
    {"i", Scalar::i32, &since::always},
    {"b", Scalar::boolean, &since::always},
    {"d", Scalar::f64, &since::doubles, &since::doubles},
    {"f16", Scalar::f16, &since::half_storage, &since::half_arithmetic},
    {"f32", Scalar::f32, &since::sized_float32, &since::sized_float32},
    {"f64", Scalar::f64, &since::sized_float64, &since::sized_float64},
    {"i8", Scalar::i8, &since::int8_storage},
    {"u8", Scalar::u8, &since::int8_storage},
    {"i16", Scalar::i16, &since::int16_storage},
    {"u16", Scalar::u16, &since::int16_storage},
    {"i32", Scalar::i32, &since::sized_int32},
    {"u32", Scalar::u32, &since::sized_int32},
    {"i64", Scalar::i64, &since::int64},
    {"u64", Scalar::u64, &since::int64},
};

SPVDSL_HOT bool take_front(std::string_view& text, std::string_view part) {
  return text.starts_with(part) && (text.remove_prefix(part.size()), true);
}

SPVDSL_HOT bool take_back(std::string_view& text, std::string_view part) {
  return text.ends_with(part) && (text.remove_suffix(part.size()), true);
}

/// 0 unless the text ends in 2, 3 or 4.
uint8_t take_size(std::string_view& text) {
  if (text.empty() || text.back() < '2' || text.back() > '4') return 0;
  const auto size = static_cast<uint8_t>(text.back() - '0');
  text.remove_suffix(1);
  return size;
}

// prefix ("vec" size | "mat" size ("x" size)?)
Keyword classify_vector_or_matrix(std::string_view text) {
  const uint8_t rows = take_size(text);
  if (rows == 0) return {};
  uint8_t columns = 1;
  if (!take_back(text, "vec")) {
    columns = take_back(text, "x") ? take_size(text) : rows;
    if (columns == 0 || !take_back(text, "mat")) return {};
  }
  for (const Prefix& prefix : prefixes) {
    const Since* since = columns == 1 ? prefix.vectors : prefix.matrices;
    if (prefix.text == text && since != nullptr) {
      return {Word::numeric_type, numeric(prefix.scalar, rows, columns), since};
    }
  }
  for (const auto& row : small_floats) {
    if (columns == 1 && row.glsl.prefix == text) {
      return {Word::numeric_type, numeric(ir::scalar_of(row.format), rows), &since::values_of(row.format)};
    }
  }
  return {};
}

constexpr Since desktop_images{420, 0, {"GL_ARB_shader_image_load_store"}};
constexpr Since texture_buffers{140, 320, {"GL_EXT_texture_buffer", "GL_OES_texture_buffer"}};
constexpr Since cube_arrays{
    400, 320, {"GL_ARB_texture_cube_map_array", "GL_EXT_texture_cube_map_array", "GL_OES_texture_cube_map_array"}};
constexpr Since multisampling{150, 310, {"GL_ARB_texture_multisample"}};
constexpr Since multisampled_arrays{
    150, 320, {"GL_ARB_texture_multisample", "GL_OES_texture_storage_multisample_2d_array"}};

const Since* availability_of(const Image& image) {
  const bool desktop_only = image.dimensions == spv::Dim1D || image.dimensions == spv::DimRect;
  if (image.dimensions == spv::DimTileImageDataEXT) return &since::tile_images;
  if (image.scalar == data(Scalar::i64) || image.scalar == data(Scalar::u64)) return &since::int64_images;
  if (image.dimensions == spv::DimSubpassData) return &since::always;
  if (image.dimensions == spv::DimBuffer) return &texture_buffers;
  if (image.dimensions == spv::DimCube && image.arrayed) return &cube_arrays;
  if (image.use == Image::storage) return desktop_only || image.multisampled ? &desktop_images : &since::images;
  if (image.multisampled) return image.arrayed ? &multisampled_arrays : &multisampling;
  return desktop_only ? &since::desktop : &since::always;
}

bool exists(const Image& image) {
  const uint32_t dimensions = image.dimensions;
  const bool wide = image.scalar == data(Scalar::i64) || image.scalar == data(Scalar::u64);
  const bool layered = dimensions == spv::Dim1D || dimensions == spv::Dim2D || dimensions == spv::DimCube;
  if (wide && dimensions == spv::DimTileImageDataEXT) return false;
  if (wide && (image.use != Image::storage || dimensions == spv::DimSubpassData)) return false;
  if (image.multisampled && dimensions != spv::Dim2D && dimensions != spv::DimSubpassData) return false;
  if (image.arrayed && !layered) return false;
  return !image.shadow || (image.use == Image::combined && image.scalar == data(Scalar::f32) && !image.multisampled &&
                           (layered || dimensions == spv::DimRect));
}

bool take_image_kind(std::string_view& text, Image& image) {
  constexpr std::pair<std::string_view, Image::Use> uses[] = {
      {"sampler", Image::combined}, {"texture", Image::texture}, {"image", Image::storage}};
  constexpr std::pair<std::string_view, spv::Dim> shapes[] = {{"1D", spv::Dim1D},     {"2DRect", spv::DimRect},
                                                              {"2D", spv::Dim2D},     {"3D", spv::Dim3D},
                                                              {"Cube", spv::DimCube}, {"Buffer", spv::DimBuffer}};
  if (const bool is_subpass = take_front(text, "subpassInput"); is_subpass || take_front(text, "attachmentEXT")) {
    image.use = Image::storage;
    image.dimensions = is_subpass ? spv::DimSubpassData : spv::DimTileImageDataEXT;
    return true;
  }
  for (const auto& [use_name, use] : uses) {
    if (!take_front(text, use_name)) continue;
    image.use = use;
    for (const auto& [shape_name, shape] : shapes) {
      image.dimensions = shape;
      if (take_front(text, shape_name)) return true;
    }
    break;
  }
  return false;
}

// ("i" | "u" | "i64" | "u64")? (("sampler" | "texture" | "image") shape | "subpassInput" | "attachmentEXT")
// "MS"? "Array"? "Shadow"?
Keyword classify_image(std::string_view text) {
  Image image{};
  const bool is_signed = !text.starts_with("image") && take_front(text, "i");
  const bool is_integer = is_signed || take_front(text, "u");
  const bool wide = is_integer && take_front(text, "64");
  const Scalar integer = wide ? (is_signed ? Scalar::i64 : Scalar::u64) : (is_signed ? Scalar::i32 : Scalar::u32);
  image.scalar = data(is_integer ? integer : Scalar::f32);
  if (!take_image_kind(text, image)) return {};
  image.multisampled = take_front(text, "MS");
  image.arrayed = take_front(text, "Array");
  image.shadow = take_front(text, "Shadow");
  if (!text.empty() || !exists(image)) return {};
  return {Word::image_type, std::bit_cast<uint32_t>(image), availability_of(image)};
}

ir::TypeId image_type(ir::Module& module, const Image& image) {
  using ir::literal;
  const ir::TypeId type = module.opaque(
      spv::OpTypeImage, {ir::type_of(module, static_cast<Scalar>(image.scalar)), literal(image.dimensions),
                         literal(image.shadow), literal(image.arrayed), literal(image.multisampled),
                         literal(image.use == Image::storage ? 2 : 1), literal(spv::ImageFormatUnknown)});
  return image.use == Image::combined ? module.opaque(spv::OpTypeSampledImage, {type}) : type;
}

}  // namespace

Keyword classify(std::string_view text, uint32_t hash) {
  if (text.size() < 2 || text[0] < 'a') return {};
  if (const KeywordRow* row = keyword_index.find(text, hash)) return row->keyword;
  const Keyword keyword = classify_vector_or_matrix(text);
  // These are the first letters of the kinds of image, and of their prefixes.
  const bool may_be_image = text[0] == 'a' || text[0] == 'i' || text[0] == 's' || text[0] == 't' || text[0] == 'u';
  return keyword.word != Word::none || text.size() < 7 || !may_be_image ? keyword : classify_image(text);
}

ir::TypeId type_named(ir::Module& module, const Keyword& keyword) {
  if (keyword.word == Word::void_type) return ir::void_type;
  if (keyword.word == Word::opaque_type) return module.opaque(static_cast<spv::Op>(keyword.data), {});
  if (keyword.word == Word::image_type) return image_type(module, std::bit_cast<Image>(keyword.data));
  const auto shape = std::bit_cast<Numeric>(keyword.data);
  const ir::TypeId scalar = ir::type_of(module, shape.scalar);
  if (shape.rows == 1) return scalar;
  const ir::TypeId column = module.vector(scalar, uint32_t{shape.rows});
  return shape.columns == 1 ? column : module.matrix(column, shape.columns);
}

void suggest_keywords(NearestName& nearest) {
  for (const KeywordRow& row : keyword_rows) {
    if (row.keyword.word < Word::reserved) nearest.consider(row.name);
  }
  for (const std::string_view name : {"vec2", "vec3", "vec4", "mat2", "mat3", "mat4", "sampler2D", "image2D"}) {
    nearest.consider(name);
  }
}

}  // namespace spvdsl::glsl::detail
