// GL_EXT_shader_tile_image: variables through which a fragment shader reads its colour attachments.
#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {

bool is_tile_image(const Checker& c, ir::TypeId type) {
  const std::optional<ir::Image> image = ir::image_in(c.module, ir::innermost(c.module, type));
  return image && image->dim == spv::DimTileImageDataEXT;
}

ir::Value declare_tile_image(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  c.require(since::tile_images, in_fragment, name.location, "tileImageEXT");
  check_qualifiers(c, qualifiers, {"a tile image", on_tile_image});
  if (!is_tile_image(c, type)) c.fail(name.location, "a tile image is an attachmentEXT, not a {}", type);
  const LayoutItem* location = qualifiers.find(LayoutId::location);
  if (location == nullptr) c.fail(name.location, "the tile image '{}' needs layout(location = ...)", name.name);
  uint32_t count = 1;
  for (ir::TypeId each = type; c.module[each].is_array(); each = c.module[each].element)
    count *= std::max(c.module[each].length, 1U);
  const ir::TypeId scalar = ir::image_in(c.module, ir::innermost(c.module, type))->scalar;
  c.interface.tile_images.push_back({name.location, false, location->value, count, 0, 0xf, scalar, 0});
  const ir::Value variable = c.b.global(type, spv::StorageClassTileImageEXT, c.text(name.name));
  c.module.decorate(variable, spv::DecorationLocation, {ir::literal(location->value)});
  return variable;
}

void check_tile_images(Checker& c) {
  const auto overlap = [](const Varying& a, const Varying& b) {
    return a.location < b.location + b.count && b.location < a.location + a.count;
  };
  const std::vector<Varying>& images = c.interface.tile_images;
  for (size_t i = 0; i < images.size() && !c.context.diagnostics.full(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (overlap(images[i], images[j])) c.error(images[i].at, "another tile image has this location");
    }
    for (const Varying& output : c.interface.varyings) {
      if (!output.is_output || !overlap(images[i], output)) continue;
      const ir::Type read = c.module[images[i].scalar], written = c.module[output.scalar];
      if (read.scalar_kind == written.scalar_kind && read.is_signed == written.is_signed) continue;
      c.error(std::max(images[i].at, output.at), "a tile image of {} and an output of {} cannot share a location",
              images[i].scalar, output.scalar);
    }
  }
}

}  // namespace spvdsl::glsl::detail
