#include "spvdsl/runtime/internal/results.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "spvdsl/runtime/internal/image_storage.hpp"

namespace spvdsl::detail::runtime {

/// Compares two candidates' versions of one array. Integers must be equal. Floats must agree in half of their digits,
/// since valid candidates add in different orders.
class NumberComparison {
 public:
  NumberComparison(const Element& element, std::span<const std::byte> a, std::span<const std::byte> b)
      : element_(element),
        a_(a),
        b_(b),
        size_(element.width >= 8   ? element.width / 8
              : element.width != 0 ? 1
                                   : 4) {
    const FloatLayout layout = layout_of(element.format);
    const bool is_rounded = element.kind == Element::Kind::floating && element.width >= 8 && layout.mantissa_bits > 0;
    if (!is_rounded && element.width != 0) return;
    tolerance_ = std::sqrt(std::ldexp(1.0, -static_cast<int>(layout.mantissa_bits)));
    // A sum whose terms cancel is small, but keeps the rounding error of those terms. So each number may be off by as
    // much as one of the median size may. Numbers that are equal in both are left out of the median, since they may be
    // markers such as 1e30.
    std::vector<double> sizes;
    for (size_t at = 0; at < a.size(); at += size_) {
      if (bits(a, at) == bits(b, at)) continue;
      if (const double size = (std::min)(std::abs(real(a, at)), std::abs(real(b, at))); size > 0 && is_measured(size))
        sizes.push_back(size);
    }
    if (sizes.empty()) return;
    const auto median = sizes.begin() + static_cast<std::ptrdiff_t>((sizes.size() - 1) / 2);
    std::ranges::nth_element(sizes, median);
    typical_ = *median;
  }

  size_t number_size() const { return size_; }

  bool agrees_at(size_t at) const {
    if (bits(a_, at) == bits(b_, at)) return true;
    if (tolerance_ == 0) return false;
    const double x = real(a_, at), y = real(b_, at);
    if (element_.width != 0 && std::isnan(x) && std::isnan(y)) return true;
    return is_measured(x) && is_measured(y) &&
           std::abs(x - y) <= tolerance_ * (std::max)({std::abs(x), std::abs(y), typical_});
  }

  std::string text_at(size_t at) const { return text(a_, at) + " against " + text(b_, at); }

 private:
  /// Where the type is not known, as in a struct, a word counts as a float if it would be one of a likely size. That
  /// leaves out every integer below 2^29 in size.
  bool is_measured(double value) const {
    return element_.width != 0 ? std::isfinite(value)
                               : value == 0 || (std::abs(value) > 0x1p-60 && std::abs(value) < 0x1p60);
  }
  uint64_t bits(std::span<const std::byte> bytes, size_t at) const {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], (std::min)(size_, bytes.size() - at));
    return bits;
  }
  double real(std::span<const std::byte> bytes, size_t at) const {
    return decode_float(element_.format, bits(bytes, at));
  }
  std::string text(std::span<const std::byte> bytes, size_t at) const {
    std::ostringstream out;
    const size_t unused = 64 - 8 * size_;
    switch (element_.kind) {
      case Element::Kind::floating: out << real(bytes, at); break;
      case Element::Kind::sint: out << (static_cast<int64_t>(bits(bytes, at) << unused) >> unused); break;
      case Element::Kind::uint: out << bits(bytes, at); break;
      default: out << "0x" << std::hex << bits(bytes, at);
    }
    return out.str();
  }

  Element element_;
  std::span<const std::byte> a_, b_;
  size_t size_;
  double tolerance_ = 0, typical_ = 0;
};

bool Results::MemoryRange::overlaps(const MemoryRange& other) const {
  return storage.lock() == other.storage.lock() && image.lock() == other.image.lock() &&
         offset < other.offset + other.size && other.offset < offset + size;
}

Results::Results(Rehearsal& rehearsal) : device_(rehearsal.device()) {
  const Journal& journal = rehearsal.journal();
  for (const auto& [slice, element] : journal.typed)
    typed_.emplace_back(MemoryRange{slice.storage, {}, slice.offset, slice.size}, element);
  rehearsal.run({}, [&] {
    for (const Slice& slice : journal.slices)
      written_.push_back(as_now({slice.storage, {}, slice.offset, slice.size}, Byte::either));
    for (const auto& image : journal.images)
      written_.push_back(as_now({{}, image, 0, bytes_in(whole(image))}, Byte::either));
  });
  find_what_is_left_alone(rehearsal);
}

/// If a buffer already holds the right result, a candidate that skips some work looks right. So each output that the
/// candidate never reads is filled with the complement of its result, and the candidate runs again.
void Results::find_what_is_left_alone(Rehearsal& rehearsal) {
  if (!rehearsal.has_pure_outputs()) return;
  const Journal& journal = rehearsal.journal();
  std::vector<size_t> unread;
  const auto spoil = [&] {
    size_t i = 0;
    const auto spoil_next = [&](const auto& output) {
      if (journal.never_reads(output)) write_complement(device_, output, written_[unread.emplace_back(i)].bytes);
      ++i;
    };
    std::ranges::for_each(journal.slices, spoil_next);
    std::ranges::for_each(journal.images, spoil_next);
  };
  rehearsal.run(spoil, [&] {
    for (const size_t i : unread) {
      auto& [range, bytes, fates] = written_[i];
      const std::vector<std::byte> again = as_now(range, Byte::either).bytes;
      for (size_t at = 0; at < bytes.size(); ++at)
        fates[at] = again[at] == ~bytes[at] ? Byte::left_alone : Byte::written;
    }
  });
}

Results::Contents Results::as_now(const MemoryRange& range, Byte fate) const {
  const auto image = range.image.lock();
  return {range,
          image ? bytes_of(device_, image) : bytes_of(device_, Slice{range.storage.lock(), range.offset, range.size}),
          std::vector(range.size, fate)};
}

Results::Contents Results::after_run(const MemoryRange& range) const {
  Contents contents = as_now(range, Byte::left_alone);
  for (const Contents& each : written_) {
    if (!each.range.overlaps(range)) continue;
    const uint64_t first = (std::max)(range.offset, each.range.offset);
    const uint64_t size = (std::min)(range.offset + range.size, each.range.offset + each.range.size) - first;
    std::copy_n(&each.bytes[first - each.range.offset], size, &contents.bytes[first - range.offset]);
    std::copy_n(&each.fates[first - each.range.offset], size, &contents.fates[first - range.offset]);
  }
  return contents;
}

/// It has no width unless all the arguments that cover some of the range agree.
Element Results::element_at(const MemoryRange& range, const Results& other) const {
  if (const auto image = range.image.lock()) {
    const TexelFormat format = image->format();
    return {0,
            format.kind == TexelFormat::Kind::floating ? Element::Kind::floating
            : format.kind == TexelFormat::Kind::sint   ? Element::Kind::sint
                                                       : Element::Kind::uint,
            format.bits, format.bits == 16 ? FloatFormat::float16 : FloatFormat::float32};
  }
  std::optional<Element> found;
  for (const Results* results : {this, &other}) {
    for (const auto& [where, element] : results->typed_) {
      if (!where.overlaps(range)) continue;
      if (found && (found->kind != element.kind || found->width != element.width || found->format != element.format))
        return {};
      found = element;
    }
  }
  return found.value_or(Element{});
}

std::optional<std::string> Results::difference_from(const Results& other) const {
  std::vector<MemoryRange> ranges;
  for (const Results* results : {this, &other}) {
    for (const Contents& each : results->written_) {
      const MemoryRange& range = each.range;
      const auto is_same = [&](const MemoryRange& known) {
        return known.overlaps(range) && known.offset == range.offset && known.size == range.size;
      };
      if ((!range.storage.expired() || !range.image.expired()) && std::ranges::none_of(ranges, is_same))
        ranges.push_back(range);
    }
  }
  for (const MemoryRange& range : ranges) {
    const Contents ours = after_run(range), theirs = other.after_run(range);
    if (ours.bytes == theirs.bytes && ours.fates == theirs.fates) continue;
    const NumberComparison numbers(element_at(range, other), ours.bytes, theirs.bytes);
    for (size_t at = 0; at < range.size; at += numbers.number_size()) {
      const size_t size = std::min<size_t>(numbers.number_size(), range.size - at);
      const auto fate_in = [&](const Contents& contents) {
        return (std::ranges::max)(std::span(contents.fates).subspan(at, size));
      };
      const Byte first = fate_in(ours), second = fate_in(theirs);
      const bool is_skipped = first != second && (std::max)(first, second) == Byte::written;
      const bool agrees = numbers.agrees_at(at);
      if (agrees && !is_skipped) continue;
      return "at byte " + std::to_string(at) + " of " + std::to_string(range.size) +
             (range.image.expired() ? " in a buffer, " : " in an image, ") +
             (!agrees                  ? numbers.text_at(at)
              : first == Byte::written ? "only the first writes"
                                       : "only the second writes");
    }
  }
  return std::nullopt;
}

}  // namespace spvdsl::detail::runtime
