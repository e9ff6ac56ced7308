// The texture functions. Their several hundred overloads follow from a name's parts and the sampler's kind, and take
// their arguments in one order:
//   sampler, P, [compare], [lod | sample | dPdx, dPdy], [offset], [lodClamp], [out texel], [bias | comp]
#include <algorithm>

#include "builtins/image_arguments.hpp"

namespace spvdsl::glsl::detail {

namespace textures {
namespace {

using ir::float_type;
using ir::int_type;

enum Part : uint32_t {
  proj = 1,
  lod = 2,
  grad = 4,
  offset = 8,
  offsets = 16,
  fetch = 32,
  gather = 64,
  clamp = 128,
  sparse = 256
};

constexpr Since shadow_lod = with({"GL_EXT_texture_shadow_lod"});
constexpr Since sparse2 = with({"GL_ARB_sparse_texture2"});
constexpr Since clamps = with({"GL_ARB_sparse_texture_clamp"});
constexpr Since gathers{400, 310, {"GL_ARB_texture_gather", "GL_ARB_gpu_shader5"}};
constexpr Since wider_gathers{400, 310, {"GL_ARB_gpu_shader5"}};
constexpr Since lod_queries{400, 0, {"GL_ARB_texture_query_lod"}};

/// Checks a function that needs no sampler, and so also takes a bare texture.
void require_texture(Checker& c, const Call& call, const ImageArguments& arguments) {
  arguments.require_kind(!arguments.image.storage);
  const bool in_core =
      arguments.image.has_sampler || (arguments.image.dim == spv::DimBuffer && (call.variant & fetch) != 0);
  if (!in_core)
    c.require(with({"GL_EXT_samplerless_texture_functions"}), call.at, std::string(call.name) + " without a sampler");
}

class TextureCall {
 public:
  TextureCall(Checker& c, const Call& call) : c_(c), call_(call), arguments_(c, call), image_(arguments_.image) {}

  Expr check() {
    check_kind();
    const ir::Value sampler = value_of(c_, call_[0]);
    read_position();
    read_level();
    if (has(offset)) read_offset();
    if (has(offsets)) read_offsets();
    if (has(clamp)) lookup_.min_lod = arguments_.take(float_type, 1, "the least level");
    const Expr* const texel_place = has(sparse) ? &arguments_.take("a place for the texel") : nullptr;
    if (has(gather) && !image_.depth) read_component();
    if (!has(lod | grad | fetch | gather)) read_bias();
    arguments_.finish();

    lookup_.projective = has(proj);
    lookup_.sparse = has(sparse);
    const auto look_up = has(fetch) ? ir::read_texel : has(gather) ? ir::gather_texels : ir::sample_image;
    return arguments_.result(look_up(c_.b, sampler, lookup_), texel_place);
  }

 private:
  bool has(uint32_t parts) const { return (call_.variant & parts) != 0; }
  bool is(spv::Dim dim) const { return image_.dim == dim; }

  void check_kind() const {
    if (has(fetch)) {
      require_texture(c_, call_, arguments_);
      arguments_.require_kind(!is(spv::DimCube) && !image_.depth);
    } else {
      if (!image_.has_sampler && !image_.storage) {
        c_.fail(call_[0].at, "'{}' needs a sampler with this texture, as in sampler2D(texture, sampler)", call_.name);
      }
      arguments_.require_kind(image_.has_sampler && !image_.multisampled && !is(spv::DimBuffer));
    }
    if (has(proj)) arguments_.require_kind(!is(spv::DimCube) && !image_.arrayed);
    if (has(lod | clamp)) arguments_.require_kind(image_.has_levels());
    if (has(offset | offsets))
      arguments_.require_kind(!is(spv::DimCube) && !is(spv::DimBuffer) && !image_.multisampled);
    if (has(gather)) arguments_.require_kind(!is(spv::Dim1D) && !is(spv::Dim3D));
    if (has(sparse)) arguments_.require_kind(!is(spv::Dim1D) && !is(spv::DimBuffer));
    if (has(gather) && (image_.depth || is(spv::DimRect))) c_.require(wider_gathers, call_.at, "this kind of gather");
  }

  ir::Value leading(ir::Value vector, uint32_t count, std::optional<uint32_t> then = std::nullopt) const {
    ir::SmallList<uint32_t> components;
    for (uint32_t i = 0; i < count; ++i) components.push_back(i);
    if (then) components.push_back(*then);
    return c_.b.swizzle(vector, components);
  }

  // P holds the coordinates, then the depth reference if there is room, then a projective divisor. The reference is
  // never before the third component.
  void read_position() {
    const uint32_t count = image_.coordinates();
    const bool packs_reference = image_.depth && !has(gather) && count < 4;
    const uint32_t reference_at = std::max(count, 2U);
    const Expr& given = arguments_.take("the coordinates");
    uint32_t length = packs_reference ? reference_at + 1 : count;
    if (has(proj)) length = image_.depth || c_.module[given.type].length == 4 ? 4 : count + 1;
    const ir::Value p = value_as(c_, given, ir::scalar_or_vector(c_.module, has(fetch) ? int_type : float_type, length),
                                 "the coordinates");

    lookup_.coordinates = has(proj) && length > count + 1 ? leading(p, count, length - 1) : p;
    if (packs_reference) {
      lookup_.reference = c_.b.extract(p, reference_at);
    } else if (image_.depth) {
      lookup_.reference = arguments_.take(float_type, 1, "the depth to compare with");
    }
  }

  void require_shadow_lod(std::string_view what) const {
    arguments_.require_kind(!has(sparse | clamp));
    c_.require(shadow_lod, call_.at, what);
  }

  void read_level() {
    if (has(lod)) {
      if (image_.depth && image_.coordinates() > 2) require_shadow_lod("a level with this shadow sampler");
      lookup_.lod = arguments_.take(float_type, 1, "the level");
    } else if (has(grad)) {
      lookup_.dx = arguments_.take(float_type, image_.axes(), "the gradient in x");
      lookup_.dy = arguments_.take(float_type, image_.axes(), "the gradient in y");
    } else if (has(fetch) && image_.multisampled) {
      lookup_.sample = arguments_.take(int_type, 1, "the sample");
    } else if (has(fetch) && image_.has_levels()) {
      lookup_.lod = arguments_.take(int_type, 1, "the level");
    }
  }

  void read_offset() {
    lookup_.offset = arguments_.take(int_type, image_.axes(), "the offset");
    if (!c_.module.is_static(lookup_.offset)) {
      c_.require(has(gather) ? since::gpu_shader5 : with({"GL_EXT_texture_offset_non_const"}), call_.at,
                 "an offset that is not constant");
    }
  }

  void read_offsets() {
    const ir::TypeId four_offsets = c_.module.array(c_.module.vector(int_type, 2), 4);
    lookup_.offsets = static_as(c_, arguments_.take("the offsets"), four_offsets, "the offsets");
  }

  void read_component() {
    lookup_.component = c_.module.i32(0);
    if (arguments_.done()) return;
    c_.require(wider_gathers, call_.at, "choosing the component of a gather");
    const Expr& given = arguments_.take("the component");
    lookup_.component = static_as(c_, given, int_type, "the component");
  }

  // A stage without derivatives samples the base level.
  void read_bias() {
    if (!arguments_.done() && image_.has_levels()) {
      if (image_.depth && image_.arrayed && !is(spv::Dim1D)) require_shadow_lod("a bias with this shadow sampler");
      require_derivatives(c_, call_);
      lookup_.bias = arguments_.take(float_type, 1, "the bias");
    } else if (has(clamp)) {
      require_derivatives(c_, call_);
    } else if (!has_derivatives(c_)) {
      lookup_.lod = c_.module.zero(float_type);
    }
  }

  Checker& c_;
  const Call& call_;
  ImageArguments arguments_;
  const ir::Image image_;
  ir::Lookup lookup_;
};

Expr texture(Checker& c, const Call& call) { return TextureCall(c, call).check(); }

Expr texture_size(Checker& c, const Call& call) {
  ImageArguments arguments(c, call);
  require_texture(c, call, arguments);
  const ir::Value image = value_of(c, call[0]);
  const ir::Value level = arguments.image.has_levels() ? arguments.take(int_type, 1, "the level") : ir::Value{};
  arguments.finish();
  Expr size = value_expr(c, ir::image_size(c.b, image, level), call.at);
  size.precision = Precision::high;
  return size;
}

template <spv::Op query>
Expr texture_count(Checker& c, const Call& call) {
  const ImageArguments arguments(c, call);
  require_texture(c, call, arguments);
  arguments.require_kind(query == spv::OpImageQuerySamples ? arguments.image.multisampled
                                                           : arguments.image.has_levels());
  arguments.finish();
  return value_expr(c, ir::image_count(c.b, query, value_of(c, call[0])), call.at);
}

Expr query_lod(Checker& c, const Call& call) {
  ImageArguments arguments(c, call);
  arguments.require_kind(arguments.image.has_sampler && arguments.image.has_levels());
  require_derivatives(c, call);
  const ir::Value image = value_of(c, call[0]);
  const ir::Value coordinates = arguments.take(float_type, arguments.image.axes(), "the coordinates");
  arguments.finish();
  return value_expr(c, ir::image_lod(c.b, image, coordinates), call.at);
}

Expr texels_resident(Checker& c, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Value code = value_as(c, call[0], int_type, "the residency code");
  return value_expr(c, c.b.emit(spv::OpImageSparseTexelsResident, ir::bool_type, {code}), call.at);
}

constexpr CustomBuiltin rows[] = {
    {"texture", since::always, texture},
    {"textureProj", since::always, texture, proj},
    {"textureLod", since::always, texture, lod},
    {"textureOffset", since::always, texture, offset},
    {"textureProjOffset", since::always, texture, proj | offset},
    {"textureLodOffset", since::always, texture, lod | offset},
    {"textureProjLod", since::always, texture, proj | lod},
    {"textureProjLodOffset", since::always, texture, proj | lod | offset},
    {"textureGrad", since::always, texture, grad},
    {"textureGradOffset", since::always, texture, grad | offset},
    {"textureProjGrad", since::always, texture, proj | grad},
    {"textureProjGradOffset", since::always, texture, proj | grad | offset},
    {"texelFetch", since::always, texture, fetch},
    {"texelFetchOffset", since::always, texture, fetch | offset},
    {"textureGather", gathers, texture, gather},
    {"textureGatherOffset", gathers, texture, gather | offset},
    {"textureGatherOffsets", since::gpu_shader5, texture, gather | offsets},
    {"sparseTextureARB", sparse2, texture, sparse},
    {"sparseTextureLodARB", sparse2, texture, sparse | lod},
    {"sparseTextureOffsetARB", sparse2, texture, sparse | offset},
    {"sparseTextureLodOffsetARB", sparse2, texture, sparse | lod | offset},
    {"sparseTextureGradARB", sparse2, texture, sparse | grad},
    {"sparseTextureGradOffsetARB", sparse2, texture, sparse | grad | offset},
    {"sparseTexelFetchARB", sparse2, texture, sparse | fetch},
    {"sparseTexelFetchOffsetARB", sparse2, texture, sparse | fetch | offset},
    {"sparseTextureGatherARB", sparse2, texture, sparse | gather},
    {"sparseTextureGatherOffsetARB", sparse2, texture, sparse | gather | offset},
    {"sparseTextureGatherOffsetsARB", sparse2, texture, sparse | gather | offsets},
    {"sparseTexelsResidentARB", {0, 0, sparse2.extensions | clamps.extensions}, texels_resident},
    {"textureClampARB", clamps, texture, clamp},
    {"textureOffsetClampARB", clamps, texture, clamp | offset},
    {"textureGradClampARB", clamps, texture, clamp | grad},
    {"textureGradOffsetClampARB", clamps, texture, clamp | grad | offset},
    {"sparseTextureClampARB", clamps, texture, sparse | clamp},
    {"sparseTextureOffsetClampARB", clamps, texture, sparse | clamp | offset},
    {"sparseTextureGradClampARB", clamps, texture, sparse | clamp | grad},
    {"sparseTextureGradOffsetClampARB", clamps, texture, sparse | clamp | grad | offset},
    {"textureSize", since::always, texture_size},
    {"textureQueryLevels", {430, 0, {"GL_ARB_texture_query_levels"}}, texture_count<spv::OpImageQueryLevels>},
    {"textureSamples", {450, 0, {"GL_ARB_shader_texture_image_samples"}}, texture_count<spv::OpImageQuerySamples>},
    {"textureQueryLod", lod_queries, query_lod},
    {"textureQueryLOD", with({"GL_ARB_texture_query_lod"}), query_lod},
};

}  // namespace
}  // namespace textures

constinit const CustomBuiltinTable texture_functions = table_of<textures::rows>();

}  // namespace spvdsl::glsl::detail
