#include "spvdsl/dsl/image.hpp"

#include "spvdsl/dsl/internal/srgb_curve.hpp"
#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::detail::dsl {

struct LoadedImage {
  LoadedImage(Trace& trace, const Handle& handle)
      : t(trace), image(t.read(handle)), kind(*ir::image_in(t.module, t.module.type_id(image))) {}

  ir::Value first_level() const { return kind.has_levels() ? t.module.i32(0) : ir::Value{}; }
  uint32_t rank() const { return kind.dim == spv::DimCube ? 2 : kind.axes(); }
  ir::Expr levels() const {
    return ir::Expr(t.b, ir::image_count(t.b, spv::OpImageQueryLevels, image)).to(ir::uint_type);
  }

  /// The sizes of level 0, and then the number of layers if it has layers.
  ir::Expr bounds() const { return ir::Expr(t.b, ir::image_size(t.b, image, first_level())).to(ir::uint_type); }

  /// The same for any level. Asking the device about a level that does not exist would be undefined.
  ir::Expr bounds(ir::Expr level) const {
    const ir::Expr base = bounds();
    ir::Expr halved = extended(GLSLstd450UMax, base >> extended(GLSLstd450UMin, level, 31), 1);
    if (kind.arrayed) halved = halved.with(t.b.insert(halved, rank(), base[rank()]));
    return choose(level < levels(), halved, base.with(t.module.zero(base.type_id())));
  }

  /// The coordinates as uints. A negative one becomes huge, so one comparison with the size catches it too.
  ir::Expr position(Args parts) const {
    if (parts.size() == 1) {
      const ir::Expr whole(t.b, t.value(parts[0]));
      if (whole.type().bits == 64) t.module.refuse("a texel's position has at most 32 bits; convert it");
      return whole.to(ir::uint_type);
    }
    ir::SmallList<ir::Value> values;
    for (const Arg& part : parts) values.push_back(t.narrow_index(part));
    return {t.b, t.b.construct(t.module.vector(ir::uint_type, static_cast<uint32_t>(parts.size())), values)};
  }

  /// A texel buffer is left to the launch's checks, as other buffers are.
  ir::Expr holds(ir::Expr position, ir::Value level = {}) const {
    if (kind.dim == spv::DimBuffer) return position.with(t.module.boolean(true));
    const ir::Expr below = position < (level ? bounds(position.with(level)) : bounds());
    return below.type().is_scalar() ? below : below.with(t.b.compute(spv::OpAll, ir::bool_type, {below.id()}));
  }

  ir::Expr first_components(ir::Value vector, uint32_t count) const {
    constexpr uint32_t in_order[] = {0, 1, 2, 3};
    return {t.b, t.b.swizzle(vector, {in_order, count})};
  }

  /// SPIR-V's image instructions always give four channels. This keeps those that the texel type has.
  ir::Expr as_texel(ir::Value four, const TexelInfo& texel) const {
    if (texel.format.kind == TexelFormat::Kind::srgb && kind.storage) return decode_srgb({t.b, four});
    return first_components(four, texel.format.channels);
  }

  Trace& t;
  ir::Value image;
  ir::Image kind;
};

SPVDSL_INLINE Handle image_extents(const Handle& image, CallSite at) {
  Trace& t = Trace::at(at, image);
  const LoadedImage of(t, image);
  return t.variable(of.first_components(of.bounds(), of.rank()));
}

SPVDSL_INLINE Handle level_extents(const Handle& texture, const Arg& level) {
  Trace& t = Trace::at(level.at, texture);
  const LoadedImage of(t, texture);
  return t.variable(of.first_components(of.bounds({t.b, t.narrow_index(level)}), of.rank()));
}

SPVDSL_INLINE Handle count_levels(const Handle& texture, CallSite at) {
  Trace& t = Trace::at(at, texture);
  return t.variable(LoadedImage(t, texture).levels());
}

SPVDSL_INLINE Handle count_layers(const Handle& image, CallSite at) {
  Trace& t = Trace::at(at, image);
  const LoadedImage of(t, image);
  return t.variable(of.kind.arrayed ? of.bounds()[of.rank()].id() : t.module.u32(1));
}

SPVDSL_INLINE Handle read_image(const Handle& image, const TexelInfo& texel, Args position, const Arg* level) {
  Trace& t = Trace::at(position[0].at, image);
  const LoadedImage from(t, image);
  const ir::Expr where = from.position(position);
  const ir::Value chosen = level != nullptr ? t.narrow_index(*level) : ir::Value{};
  const ir::Expr outside(t.b, t.module.zero(t.host.plain(*texel.value)));
  return t.variable(guarded(from.holds(where, chosen), outside, [&] {
    const ir::Lookup lookup{.coordinates = where.to(ir::int_type),
                            .lod = chosen ? t.b.convert(chosen, ir::int_type) : from.first_level()};
    return from.as_texel(ir::read_texel(t.b, from.image, lookup).value, texel);
  }));
}

SPVDSL_INLINE void write_image(const Handle& image, const TexelInfo& texel, Args position, const Arg& value) {
  Trace& t = Trace::at(value.at, image);
  const LoadedImage to(t, image);
  const ir::Expr where = to.position(position);
  ir::Expr channels(t.b, t.value(value, t.host.plain(*texel.value)));
  if (texel.format.kind == TexelFormat::Kind::srgb) channels = encode_srgb(channels);
  ++t.writes;
  when(to.holds(where), [&] { ir::write_texel(t.b, to.image, {.coordinates = where.to(ir::int_type)}, channels); });
}

SPVDSL_INLINE Handle image_atomic(ir::Overloads rows, const Handle& image, Args position,
                                  std::initializer_list<Arg> operands, ir::List<uint32_t> flags) {
  Trace& t = Trace::at(position[0].at, image);
  const LoadedImage in(t, image);
  const ir::Expr where = in.position(position);
  ir::SmallList<ir::Value> values{ir::Value{}};
  for (const Arg& operand : operands) values.push_back(t.value(operand));
  for (const uint32_t flag : flags) values.push_back(t.module.constant(ir::int_type, flag));
  ++t.writes;
  return t.variable(guarded(in.holds(where), where.with(t.module.zero(in.kind.scalar)), [&] {
    values[0] = ir::texel_pointer(t.b, t.address(t.check(image)), {.coordinates = where.to(ir::int_type)});
    return where.with(ir::call(t.b, rows, values).value);
  }));
}

SPVDSL_INLINE Handle sample_texture(const Handle& texture, const TexelInfo& texel, const Arg& point, const Arg& level) {
  Trace& t = Trace::at(point.at, texture);
  const LoadedImage from(t, texture);
  const ir::Lookup lookup{.coordinates = t.value(point), .lod = t.value(level)};
  return t.variable(from.as_texel(ir::sample_image(t.b, from.image, lookup).value, texel));
}

SPVDSL_INLINE Handle gather_texture(const Handle& texture, const Arg& point, uint32_t channel) {
  Trace& t = Trace::at(point.at, texture);
  if (channel > 3) t.module.refuse("gather takes a channel from 0 to 3");
  const ir::Value image = t.read(texture);
  const ir::Lookup lookup{.coordinates = t.value(point), .component = t.module.u32(channel)};
  return t.variable(ir::gather_texels(t.b, image, lookup).value);
}

}  // namespace spvdsl::detail::dsl
