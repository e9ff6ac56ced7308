// What texture and image functions share: an image first, then arguments whose presence and types follow from it.
#pragma once

#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::glsl::detail {

class ImageArguments {
 public:
  /// Fails unless the first argument is an image of some kind.
  ImageArguments(Checker& c, const Call& call) : c_(c), call_(call) {
    const std::optional<ir::Image> found = call.size() > 0 ? ir::image_in(c.module, call[0].type) : std::nullopt;
    if (!found || found->dim == spv::DimTileImageDataEXT) fail_no_overload(c, call);
    image = *found;
  }

  ir::Image image;

  /// Fails unless the function exists for this kind of image.
  void require_kind(bool has_function) const {
    if (!has_function) c_.fail(call_.at, "'{}' cannot be used with {}", call_.name, call_[0].type);
  }

  bool done() const { return next_ == call_.size(); }
  const Expr& take(std::string_view role) {
    if (done()) c_.fail(call_.at, "{} lacks {}", describe(c_, call_), role);
    return call_[next_++];
  }
  ir::Value take(ir::TypeId scalar, uint32_t length, std::string_view role) {
    return value_as(c_, take(role), ir::scalar_or_vector(c_.module, scalar, length), role);
  }
  void finish() const {
    if (!done()) c_.fail(call_[next_].at, "{} has too many arguments", describe(c_, call_));
  }

  /// The call's result: the texel at the image's precision. A sparse call stores the texel in `sparse_place`, and gives
  /// the residency code.
  Expr result(const ir::Texel& texel, const Expr* sparse_place) const {
    Expr value = value_expr(c_, texel.value, call_.at);
    value.precision = call_[0].precision;
    mark(c_, value);
    if (sparse_place == nullptr) return value;
    assign(c_, *sparse_place, texel.value);
    return value_expr(c_, texel.residency, call_.at);
  }

 private:
  Checker& c_;
  const Call& call_;
  size_t next_ = 1;
};

}  // namespace spvdsl::glsl::detail
