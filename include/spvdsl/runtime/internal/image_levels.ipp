// Makes an image's levels with a kernel. A blit would need a graphics queue and a format that can be filtered, and
// would skip texels where a size is odd.
//
// The kernel fetches from one level, and packs the next into a buffer that is then copied to the image. So the format
// need not be one for storage, as sRGB is not.
#include "spvdsl/runtime/internal/image_levels.hpp"

#include <array>
#include <map>
#include <mutex>

#include "spvdsl/dsl/internal/srgb_curve.hpp"
#include "spvdsl/ir/build/images.hpp"
#include "spvdsl/runtime/internal/image_storage.hpp"
#include "spvdsl/runtime/internal/launch.hpp"

namespace spvdsl::detail::runtime {

inline uint32_t texels_per_word(TexelFormat format) { return (std::max)(4 / format.bytes(), 1U); }

/// Each invocation makes one texel, or as many as share a word. Layers count as one more axis, which is not halved.
class LevelKernel {
  using Expr = ir::Expr;
  using Kind = TexelFormat::Kind;

 public:
  LevelKernel(TexelFormat format, uint32_t rank) : format_(format), rank_(rank), axes_(rank == 1 ? 2 : 3) {}

  ir::Module make() && {
    const ir::Operand no = ir::literal(0), yes = ir::literal(1);
    const ir::TypeId scalar = format_.kind == Kind::sint   ? ir::int_type
                              : format_.kind == Kind::uint ? ir::uint_type
                                                           : ir::float_type;
    const ir::TypeId image = module_.opaque(
        spv::OpTypeImage, {scalar, ir::literal(rank_ - 1), no, rank_ < 3 ? yes : no, no, yes, ir::literal(0)});
    const ir::TypeId words = module_.structure(
        {.members = {{module_.runtime_array(ir::uint_type, sizeof(uint32_t)), {}, 0}}, .is_block = true});
    const Expr source = bound(0, image, spv::StorageClassUniformConstant);
    const Expr packed = bound(1, words, spv::StorageClassStorageBuffer);
    module_.header.workgroup_size = {module_.u32(64), module_.u32(1), module_.u32(1)};
    module_.header.entry = module_.add_function("main", ir::void_type, {});
    b_.cursor = b_.end_of(module_[module_.header.entry].body);

    source_ = source.load();
    const Expr sizes = Expr(b_, ir::image_size(b_, source_, module_.i32(0))).to(ir::uint_type);
    for (uint32_t axis = 0; axis < axes_; ++axis) {
      from_[axis] = sizes[axis];
      to_[axis] = axis < rank_ ? extended(GLSLstd450UMax, from_[axis] / 2, 1) : from_[axis];
    }
    const Expr id(b_, b_.builtin_input(spv::BuiltInGlobalInvocationId, module_.vector(ir::uint_type, 3)));
    store_texels(packed[0U], id.load()[0U]);
    return std::move(module_);
  }

 private:
  Expr u32(uint32_t number) { return {b_, module_.u32(number)}; }
  Expr variable(ir::Value initial) { return {b_, b_.variable(module_.type_id(initial), initial)}; }
  Expr four_of(Expr scalar) { return scalar.with(b_.splat(module_.vector(scalar.type_id(), 4), scalar)); }

  Expr bound(uint32_t binding, ir::TypeId type, spv::StorageClass storage) {
    const ir::Value made = b_.global(type, storage, {});
    module_.decorate(made, spv::DecorationDescriptorSet, {ir::literal(0)});
    module_.decorate(made, spv::DecorationBinding, {ir::literal(binding)});
    return {b_, made};
  }

  void store_texels(Expr packed, Expr invocation) {
    Expr count = u32(1);
    for (uint32_t axis = 0; axis < axes_; ++axis) count = count * to_[axis];
    const uint32_t per_word = texels_per_word(format_), word_count = (std::max)(format_.bytes() / 4, 1U);
    const Expr first = invocation * per_word;
    when(first < count, [&] {
      std::array<Expr, 4> words;
      for (uint32_t i = 0; i < word_count; ++i) words[i] = variable(u32(0));
      b_.count_to(extended(GLSLstd450UMin, count - first, per_word), [&](ir::Value nth) {
        const Expr codes = codes_of(first + first.with(nth));
        const Expr start = first.with(nth) * (8 * format_.bytes());
        for (uint32_t channel = 0; channel < format_.channels; ++channel) {
          const uint32_t bit = (format_.is_bgra && channel < 3 ? 2 - channel : channel) * format_.bits;
          const Expr code = codes[channel] & (UINT32_MAX >> (32U - format_.bits));
          const Expr placed = code << (start + bit % 32);
          words[bit / 32].store(words[bit / 32].load() | placed);
        }
      });
      for (uint32_t i = 0; i < word_count; ++i) {
        const Expr word = words[i].load();
        packed[(invocation * word_count + i).id()].store(word);
      }
    });
  }

  /// Calls `visit` with each texel that the one at `index` covers, and the share of its area that this takes. Along an
  /// axis that shrinks from 2m + 1 to m, texel x covers three, in the ratio m - x to m to x + 1.
  template <class Visit>
  void for_each_covered(Expr index, const Visit& visit) {
    std::array<Expr, 3> at, counts;
    Expr count = u32(1);
    for (uint32_t axis = 0; axis < axes_; ++axis) {
      at[axis] = index % to_[axis];
      index = index / to_[axis];
      const Expr when_halved = from_[axis] % 2 + 2;
      counts[axis] = choose(equal(from_[axis], to_[axis]), u32(1), when_halved);
      count = count * counts[axis];
    }
    b_.count_to(count, [&](ir::Value nth) {
      Expr rest = count.with(nth), share(b_, module_.number(ir::float_type, 1));
      ir::SmallList<ir::Value> position;
      for (uint32_t axis = 0; axis < axes_; ++axis) {
        const Expr x = at[axis], m = to_[axis], step = rest % counts[axis];
        rest = rest / counts[axis];
        const Expr halved = x * 2 + step;
        position.push_back(choose(equal(counts[axis], 1), x, halved).to(ir::int_type));
        const Expr left = m - x, right = x + 1;
        const Expr later = choose(equal(step, 1), m, right);
        const Expr ratio = choose(equal(step, 0), left, later).to(ir::float_type);
        const Expr uneven = ratio / from_[axis].to(ir::float_type);
        // Not a division, which need not be exact.
        const Expr even = choose(equal(counts[axis], 1), share.like(1), share.like(0.5));
        share = share * choose(equal(counts[axis], 3), uneven, even);
      }
      const ir::Lookup lookup{.coordinates = b_.construct(module_.vector(ir::int_type, axes_), position),
                              .lod = module_.i32(0)};
      visit(share.with(ir::read_texel(b_, source_, lookup).value), share);
    });
  }

  /// The bits of each channel of the new texel.
  Expr codes_of(Expr index) {
    if (format_.of_integers()) return mean_of_integers(index);
    const Expr sum = variable(module_.zero(module_.vector(ir::float_type, 4)));
    for_each_covered(index, [&](Expr texel, Expr share) {
      const Expr part = texel * share;
      sum.store(sum.load() + part);
    });
    const Expr mean = format_.kind == Kind::srgb ? dsl::encode_srgb(sum.load()) : sum.load();
    if (format_.kind != Kind::floating) {
      const uint32_t one = (1U << format_.bits) - 1;
      return extended(GLSLstd450UMin, (mean * one + 0.5).to(ir::uint_type), one);
    }
    if (format_.bits == 32) return mean.as(ir::uint_type);
    ir::SmallList<ir::Value> halves;
    for (uint32_t channel = 0; channel < 4; ++channel) {
      const ir::Value pair = b_.splat(module_.vector(ir::float_type, 2), mean[channel]);
      halves.push_back(
          b_.compute(spv::OpExtInst, ir::uint_type, {ir::glsl_std_450, ir::literal(GLSLstd450PackHalf2x16), pair}));
    }
    return mean.with(b_.construct(module_.vector(ir::uint_type, 4), halves));
  }

  /// A float cannot hold 32 bits. So this averages the distances from the least texel, 16 bits at a time.
  Expr mean_of_integers(Expr index) {
    // Flipping the sign bit orders signed numbers as unsigned ones.
    const uint32_t sign = format_.kind == Kind::sint ? 1U << 31U : 0;
    const auto ordered = [&](Expr texel) { return texel.to(ir::uint_type) ^ sign; };
    const Expr least = variable(four_of(u32(UINT32_MAX))), greatest = variable(four_of(u32(0)));
    for_each_covered(index, [&](Expr texel, Expr /*share*/) {
      const Expr number = ordered(texel);
      least.store(extended(GLSLstd450UMin, least.load(), number));
      greatest.store(extended(GLSLstd450UMax, greatest.load(), number));
    });
    const Expr base = least.load(), spread = greatest.load() - base;
    const ir::Value zeros = module_.zero(module_.vector(ir::float_type, 4));
    const Expr high = variable(zeros), low = variable(zeros);
    for_each_covered(index, [&](Expr texel, Expr share) {
      const Expr distance = ordered(texel) - base;
      const Expr upper = (distance >> 16).to(ir::float_type) * share;
      const Expr lower = (distance & 0xffff).to(ir::float_type) * share;
      high.store(high.load() + upper);
      low.store(low.load() + lower);
    });
    const Expr upper = extended(GLSLstd450UMin, high.load().to(ir::uint_type) << 16, spread);
    const Expr carried = extended(GLSLstd450Fract, high.load()) * 65536;
    const Expr lower = (carried + low.load() + 0.5).to(ir::uint_type);
    const Expr distance = upper + extended(GLSLstd450UMin, lower, spread - upper);
    return (base + distance) ^ sign;
  }

  TexelFormat format_;
  uint32_t rank_, axes_;
  ir::Module module_;
  ir::Builder b_{module_};
  ir::Value source_;
  std::array<Expr, 3> from_, to_;
};

inline const Code& level_kernel(TexelFormat format, uint32_t rank) {
  static std::mutex mutex;
  static std::map<std::pair<VkFormat, uint32_t>, Code> kernels;
  const std::scoped_lock lock(mutex);
  Code& code = kernels[{vulkan_format(format), rank}];
  if (!code.owner) code = Code{std::make_shared<const ir::Module>(LevelKernel(format, rank).make())};
  return code;
}

void record_levels(Recording& commands, const RawImage& image) {
  if (image.part().levels == 1) return;
  DeviceState& device = image.device();
  const TexelFormat format = image.format();
  const Code& kernel = level_kernel(format, image.storage()->rank());
  // So that a refusal leaves every level as it was.
  image.storage()->require(VK_IMAGE_USAGE_TRANSFER_DST_BIT);

  const Slice room = commands.texel_scratch(round_up(bytes_in(image.levels(1, 1).part()), 4));
  // The buffer lives for this call only, and the device outlives it.
  const RawBuffer packed(std::shared_ptr<DeviceState>(std::shared_ptr<void>(), &device), room);
  const RunOptions options{.checked = false, .name = "make_levels"};
  Launcher launcher;
  for (uint32_t level = 1; level < image.part().levels; ++level) {
    const RawImage from = image.levels(level - 1, 1), to = image.levels(level, 1);
    const PlacedOperand operands[] = {{{.binding = 0}, ImageOperand{&from, false}},
                                      {{.binding = 1}, BufferOperand{&packed, {}, true}}};
    const GridState grid{.counts = {(to.count() - 1) / texels_per_word(format) + 1, 1, 1}, .counts_threads = true};
    launcher.record(device, commands, {kernel, options, grid, operands});
    commands.copy(room.part(0, bytes_in(to.part())), to.part());
  }
}

}  // namespace spvdsl::detail::runtime
