// Storage images and subpass inputs.
#include <algorithm>

#include "builtins/image_arguments.hpp"
#include "spvdsl/ir/build/builtins.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::glsl::detail {

namespace images {
namespace {

using ir::int_type;

void require_storage_image(const ImageArguments& arguments) {
  arguments.require_kind(arguments.image.storage && arguments.image.dim != spv::DimSubpassData);
}

/// Reads the coordinates and the sample. `forbidden` are the qualifiers that rule this access out.
ir::Lookup read_position(Checker& c, const Call& call, ImageArguments& arguments, uint16_t forbidden) {
  require_storage_image(arguments);
  ir::Lookup lookup{.access = access_of(c, call[0])};
  if (const int against = lookup.access & forbidden; against != 0) {
    c.error(call[0].at, "'{}' cannot take a {} image", call.name,
            (against & ir::access_read_only) != 0 ? "readonly" : "writeonly");
  }
  lookup.coordinates = arguments.take(int_type, arguments.image.coordinates(), "the coordinates");
  if (arguments.image.multisampled) lookup.sample = arguments.take(int_type, 1, "the sample");
  return lookup;
}

/// Loading a handle reads no texel, so `writeonly` does not forbid it.
ir::Value image_of(Checker& c, const Expr& image) {
  if (!image.is_lvalue()) return image.id;
  Expr handle = value_expr(c, c.b.load(image.id), image.at);
  handle.non_uniform = image.non_uniform;
  mark(c, handle);
  return handle.id;
}

template <bool sparse>
Expr image_load(Checker& c, const Call& call) {
  ImageArguments arguments(c, call);
  if (sparse) arguments.require_kind(arguments.image.axes() > 1);
  ir::Lookup lookup = read_position(c, call, arguments, ir::access_write_only);
  lookup.sparse = sparse;
  const Expr* const texel_place = sparse ? &arguments.take("a place for the texel") : nullptr;
  arguments.finish();
  return arguments.result(ir::read_texel(c.b, image_of(c, call[0]), lookup), texel_place);
}

Expr image_store(Checker& c, const Call& call) {
  ImageArguments arguments(c, call);
  const ir::Lookup lookup = read_position(c, call, arguments, ir::access_read_only);
  const ir::Value texel = arguments.take(arguments.image.scalar, 4, "the texel");
  arguments.finish();
  ir::write_texel(c.b, image_of(c, call[0]), lookup, texel);
  return value_expr(c, {}, call.at);
}

template <bool samples>
Expr image_query(Checker& c, const Call& call) {
  const ImageArguments arguments(c, call);
  require_storage_image(arguments);
  if (samples) arguments.require_kind(arguments.image.multisampled);
  arguments.finish();
  const ir::Value image = image_of(c, call[0]);
  Expr result = value_expr(
      c, samples ? ir::image_count(c.b, spv::OpImageQuerySamples, image) : ir::image_size(c.b, image), call.at);
  result.precision = Precision::high;
  return result;
}

Expr subpass_load(Checker& c, const Call& call) {
  ImageArguments arguments(c, call);
  arguments.require_kind(arguments.image.dim == spv::DimSubpassData);
  ir::Lookup lookup{.coordinates = c.b.splat(c.module.vector(int_type, 2), c.module.i32(0))};
  if (arguments.image.multisampled) lookup.sample = arguments.take(int_type, 1, "the sample");
  arguments.finish();
  return arguments.result(ir::read_texel(c.b, image_of(c, call[0]), lookup), nullptr);
}

enum AtomicName : uint32_t { add, least, greatest, bit_and, bit_or, bit_xor, exchange, compare_swap, load, store };
constexpr ir::Overloads atomics[] = {
    ir::builtin("atomicAdd"),  ir::builtin("atomicMin"),  ir::builtin("atomicMax"),      ir::builtin("atomicAnd"),
    ir::builtin("atomicOr"),   ir::builtin("atomicXor"),  ir::builtin("atomicExchange"), ir::builtin("atomicCompSwap"),
    ir::builtin("atomicLoad"), ir::builtin("atomicStore")};

void check_atomic_format(Checker& c, const Call& call, const ir::Image& image, spv::Op op) {
  constexpr spv::ImageFormat formats[] = {spv::ImageFormatR32i, spv::ImageFormatR32ui, spv::ImageFormatR32f,
                                          spv::ImageFormatR64i, spv::ImageFormatR64ui};
  if (std::ranges::find(formats, image.format) == std::end(formats)) {
    c.fail(call[0].at, "'{}' needs an image whose format is r32i, r32ui, r32f, r64i or r64ui", call.name);
  }
  if (image.scalar != ir::float_type) return;
  if ((atomics[call.variant][0].generic.scalars & ir::scalar_set(ir::Scalar::f32)) == 0) fail_no_overload(c, call);
  if (call.variant != exchange) require_atomic_type(c, call, op, image.scalar);
}

Expr image_atomic(Checker& c, const Call& call) {
  const ir::Overloads overloads = atomics[call.variant];
  const auto op = static_cast<spv::Op>(overloads[0].op.floating);
  const ir::Operation& row = ir::operation(op);
  const auto forbidden = static_cast<uint16_t>(ir::bit_if(row.has(ir::reads_memory), ir::access_write_only) |
                                               ir::bit_if(row.has(ir::writes_memory), ir::access_read_only));
  ImageArguments arguments(c, call);
  const ir::Lookup lookup = read_position(c, call, arguments, forbidden);
  check_atomic_format(c, call, arguments.image, op);

  ir::SmallList<ir::Value> values{ir::Value{}};
  for (uint32_t i = 0; i < ir::count_of_atomic_values(op); ++i)
    values.push_back(arguments.take(arguments.image.scalar, 1, "the data"));
  if (!arguments.done() || call.variant >= load) {
    c.require(since::memory_scopes, call.at, "an atomic's scope");
    const size_t scope_at = values.size();
    for (uint32_t i = 0; i < (call.variant == compare_swap ? 5U : 3U); ++i) {
      const std::string_view role = i == 0 ? "the scope" : i % 2 == 1 ? "the storage semantics" : "the semantics";
      values.push_back(static_as(c, arguments.take(role), int_type, role));
    }
    check_scope(c, call, values[scope_at]);
    check_semantics(c, call, op, ir::Values(values).from(scope_at + 1));
  }
  arguments.finish();

  values[0] = ir::texel_pointer(c.b, call[0].id, lookup);
  if (call[0].non_uniform) c.module.edit(values[0]).marks |= ir::mark_non_uniform;
  Expr result = value_expr(c, ir::call(c.b, overloads, values).value, call.at);
  result.precision = Precision::high;
  return result;
}

constexpr Since image_atomics{420, 320, {"GL_ARB_shader_image_load_store", "GL_OES_shader_image_atomic"}};

constexpr CustomBuiltin rows[] = {
    {"imageLoad", since::images, image_load<false>},
    {"sparseImageLoadARB", with({"GL_ARB_sparse_texture2"}), image_load<true>},
    {"imageStore", since::images, image_store},
    {"imageSize", {430, 310, {"GL_ARB_shader_image_size"}}, image_query<false>},
    {"imageSamples", {450, 0, {"GL_ARB_shader_texture_image_samples"}}, image_query<true>},
    {"subpassLoad", since::always, subpass_load, 0, in_fragment},
    {"imageAtomicAdd", image_atomics, image_atomic, add},
    {"imageAtomicMin", image_atomics, image_atomic, least},
    {"imageAtomicMax", image_atomics, image_atomic, greatest},
    {"imageAtomicAnd", image_atomics, image_atomic, bit_and},
    {"imageAtomicOr", image_atomics, image_atomic, bit_or},
    {"imageAtomicXor", image_atomics, image_atomic, bit_xor},
    {"imageAtomicExchange", image_atomics, image_atomic, exchange},
    {"imageAtomicCompSwap", image_atomics, image_atomic, compare_swap},
    {"imageAtomicLoad", since::memory_scopes, image_atomic, load},
    {"imageAtomicStore", since::memory_scopes, image_atomic, store},
};

}  // namespace
}  // namespace images

constinit const CustomBuiltinTable image_functions = table_of<images::rows>();

}  // namespace spvdsl::glsl::detail
