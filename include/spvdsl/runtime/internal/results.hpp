// What a candidate writes, kept on the host to be compared with another's when the tuner has no check.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spvdsl/runtime/internal/rehearsal.hpp"

namespace spvdsl::detail::runtime {

class Results {
 public:
  /// Runs the candidate.
  explicit Results(Rehearsal& rehearsal);

  /// Describes the first difference, with this candidate's side first. Both rehearsals must have been destroyed. Memory
  /// that was freed with them was their own scratch, and is not compared.
  std::optional<std::string> difference_from(const Results& other) const;

 private:
  enum class Byte : uint8_t { left_alone, written, either };

  /// Some bytes of a buffer, or an image.
  struct MemoryRange {
    std::weak_ptr<const Storage> storage{};
    std::weak_ptr<const ImageStorage> image{};
    uint64_t offset = 0, size = 0;

    bool overlaps(const MemoryRange& other) const;
  };

  struct Contents {
    MemoryRange range;
    std::vector<std::byte> bytes;
    std::vector<Byte> fates;
  };

  void find_what_is_left_alone(Rehearsal& rehearsal);
  Contents as_now(const MemoryRange& range, Byte fate) const;
  Contents after_run(const MemoryRange& range) const;
  Element element_at(const MemoryRange& range, const Results& other) const;

  DeviceState& device_;
  std::vector<Contents> written_;
  std::vector<std::pair<MemoryRange, Element>> typed_;
};

}  // namespace spvdsl::detail::runtime
