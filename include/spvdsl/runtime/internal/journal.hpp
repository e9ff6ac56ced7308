// What a stream's commands do, as far as the tuner needs to know. Only the tuner's own streams keep a journal.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/internal/element.hpp"

namespace spvdsl::detail::runtime {

class ImageStorage;
struct Launch;
struct Variant;

struct Journal {
  struct Typed {
    Slice slice;
    Element element;
  };

  void note_dispatch(const Launch& launch, const Variant& variant, const std::array<uint32_t, 3>& groups);
  /// Whether nothing reads this memory, so that they run alike whatever it holds.
  bool never_reads(const Slice& slice) const;
  bool never_reads(const std::shared_ptr<const ImageStorage>& image) const;

  /// All that they may write.
  std::vector<Slice> slices;
  std::vector<std::shared_ptr<const ImageStorage>> images;
  bool is_complete = true;

  /// The buffers and images that they may read.
  std::vector<Slice> reads;
  std::vector<std::shared_ptr<const ImageStorage>> read_images;
  /// The arguments whose elements are numbers of a known type.
  std::vector<Typed> typed;
  /// A hash of their kernels, constants and grids. Arguments are left out, since they change from run to run.
  uint64_t fingerprint = 0;
};

}  // namespace spvdsl::detail::runtime
