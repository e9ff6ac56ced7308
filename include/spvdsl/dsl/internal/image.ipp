#include "spvdsl/dsl/image.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::detail::dsl {

/// An image, loaded, with the level that a sampled one needs.
struct LoadedImage {
  LoadedImage(Trace& trace, const Handle& handle)
      : t(trace),
        image(t.read(handle)),
        level(ir::image_in(t.module, t.module.type_id(image))->has_levels() ? t.module.i32(0) : ir::Value{}) {}

  ir::Expr extents() const { return ir::Expr(t.b, ir::image_size(t.b, image, level)).to(ir::uint_type); }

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

  ir::Expr holds(ir::Expr position) const {
    const ir::Expr below = position < extents();
    return below.type().is_scalar() ? below : below.with(t.b.compute(spv::OpAll, ir::bool_type, {below.id()}));
  }

  /// SPIR-V's image instructions always give four channels. This keeps those that the texel type has.
  ir::Expr first_channels(ir::Value four, const TypeInfo& texel) const {
    constexpr uint32_t in_order[] = {0, 1, 2, 3};
    return {t.b, t.b.swizzle(four, {in_order, texel.kind == TypeKind::scalar ? 1 : texel.count})};
  }

  Trace& t;
  ir::Value image, level;
};

SPVDSL_INLINE Handle image_extents(const Handle& image, CallSite at) {
  Trace& t = Trace::at(at, image);
  return t.variable(LoadedImage(t, image).extents());
}

SPVDSL_INLINE Handle read_image(const Handle& image, const TypeInfo& texel, Args position) {
  Trace& t = Trace::at(position[0].at, image);
  const LoadedImage from(t, image);
  const ir::Expr where = from.position(position);
  const ir::Expr outside(t.b, t.module.zero(t.host.plain(texel)));
  return t.variable(guarded(from.holds(where), outside, [&] {
    const ir::Lookup lookup{.coordinates = where.to(ir::int_type), .lod = from.level};
    return from.first_channels(ir::read_texel(t.b, from.image, lookup).value, texel);
  }));
}

SPVDSL_INLINE void write_image(const Handle& image, const TypeInfo& texel, Args position, const Arg& value) {
  Trace& t = Trace::at(value.at, image);
  const LoadedImage to(t, image);
  const ir::Expr where = to.position(position);
  const ir::Value channels = t.value(value, t.host.plain(texel));
  when(to.holds(where), [&] { ir::write_texel(t.b, to.image, {.coordinates = where.to(ir::int_type)}, channels); });
}

SPVDSL_INLINE Handle sample_texture(const Handle& texture, const TypeInfo& texel, const Arg& position) {
  Trace& t = Trace::at(position.at, texture);
  const LoadedImage from(t, texture);
  const ir::Lookup lookup{.coordinates = t.value(position), .lod = t.module.zero(ir::float_type)};
  return t.variable(from.first_channels(ir::sample_image(t.b, from.image, lookup).value, texel));
}

SPVDSL_INLINE Handle gather_texture(const Handle& texture, const Arg& position, uint32_t channel) {
  Trace& t = Trace::at(position.at, texture);
  const ir::Value image = t.read(texture);
  const ir::Lookup lookup{.coordinates = t.value(position), .component = t.module.u32(channel)};
  return t.variable(ir::gather_texels(t.b, image, lookup).value);
}

}  // namespace spvdsl::detail::dsl
