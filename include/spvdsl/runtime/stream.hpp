#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "spvdsl/runtime/device.hpp"
#include "spvdsl/runtime/profile.hpp"

namespace spvdsl {

namespace detail::runtime {
class Pending;
struct StreamState;
}  // namespace detail::runtime

/// Work that a device has been given. Dropping it neither waits nor cancels. Any thread may call it.
class Submission {
 public:
  /// Returns when the work has ended. Throws if the device was lost or a kernel faulted.
  void wait() const;
  /// Whether wait() would return, or throw, at once.
  bool done() const;

  /// A move is a copy, so a Submission is never empty.
  Submission(const Submission&) = default;
  Submission& operator=(const Submission&) = default;

 private:
  friend class Stream;

  Submission(std::shared_ptr<detail::runtime::DeviceState> device, std::shared_ptr<detail::runtime::Pending> work)
      : device_(std::move(device)), work_(std::move(work)) {}

  std::shared_ptr<detail::runtime::DeviceState> device_;
  std::shared_ptr<detail::runtime::Pending> work_;
};

/// How to make a Stream.
struct StreamOptions {
  /// Keeps a copy of each command, which Stream::profile needs. Recording is then slower, and submit() is not.
  bool profiled = false;
};

/// Commands that are recorded now, and run when submitted as if one after another: there is a barrier wherever one
/// touches bytes that an earlier one wrote, or writes bytes that an earlier one read. It keeps alive all that they
/// use. One thread may use it at a time. A call that throws records nothing that changes a result.
class Stream {
 public:
  /// An empty stream.
  explicit Stream(const Device& device, const StreamOptions& options = {});
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// As Device::run. Values are copied now, except that a Changing is read at each submit.
  template <class... Parameters, class... Arguments>
  Stream& run(const Kernel<void(Parameters...)>& kernel, const RunOptions& options, const Grid& grid,
              Arguments&&... arguments) {
    return launch(kernel.module(), &options, grid, detail::runtime::operands_for(kernel, arguments...));
  }
  template <class... Parameters, class... Arguments>
  Stream& run(const Kernel<void(Parameters...)>& kernel, const Grid& grid, Arguments&&... arguments) {
    return launch(kernel.module(), nullptr, grid, detail::runtime::operands_for(kernel, arguments...));
  }
  template <detail::runtime::MakesItsModule Derived, class... Arguments>
  Stream& run(const Derived& kernel, const RunOptions& options, const Grid& grid, Arguments&&... arguments) {
    const auto call = kernel.call_with(arguments...);
    return launch(call.module, &options, grid, call.operands);
  }
  template <detail::runtime::MakesItsModule Derived, class... Arguments>
  Stream& run(const Derived& kernel, const Grid& grid, Arguments&&... arguments) {
    return run(kernel, RunOptions{}, grid, arguments...);
  }
  Stream& run(const AnyKernel& kernel, const RunOptions& options, const Grid& grid,
              const std::vector<Argument>& arguments);
  Stream& run(const AnyKernel& kernel, const Grid& grid, const std::vector<Argument>& arguments) {
    return run(kernel, RunOptions{}, grid, arguments);
  }

  /// Says what the next run() reaches through device addresses, besides a Buffer passed as one. With nothing declared,
  /// a kernel that follows any other address is taken to read and write all memory.
  template <class T>
  Stream& reads(const Buffer<T>& buffer) {
    return declare(Access::raw(buffer), false);
  }
  template <detail::runtime::WritableBuffer To>
  Stream& writes(To&& buffer) {
    return declare(Access::raw(buffer), true);
  }

  /// Sets every element.
  template <detail::runtime::WritableBuffer To>
  Stream& fill(To&& buffer, const detail::runtime::ElementIn<To>& value) {
    return fill_bytes(Access::raw(buffer), std::as_bytes(std::span(&value, 1)));
  }
  /// Overwrites the buffer. The values are copied now, and there must be one for each element.
  template <detail::runtime::WritableBuffer To>
  Stream& upload(To&& buffer, std::span<const detail::runtime::ElementIn<To>> values) {
    return upload_bytes(Access::raw(buffer), std::as_bytes(values), nullptr);
  }
  /// The same, after which the buffer knows the layouts of these weights.
  template <detail::runtime::WritableBuffer To, std::same_as<ConvertedWeights<detail::runtime::ElementIn<To>>> Weights>
  Stream& upload(To&& buffer, const Weights& weights) {
    return upload_bytes(Access::raw(buffer), std::as_bytes(std::span(weights)), detail::runtime::matrices_in(weights));
  }
  /// Copies a whole buffer. The two must be of one size, and must not overlap.
  template <detail::runtime::WritableBuffer To>
  Stream& copy(const Buffer<detail::runtime::ElementIn<To>>& from, To&& to) {
    return copy_raw(Access::raw(from), Access::raw(to));
  }

  /// All of an image, to or from a buffer with as many texels.
  template <detail::runtime::WritableImage To>
  Stream& copy(const Buffer<detail::runtime::TexelIn<To>>& from, To&& to) {
    return copy_raw(Access::raw(from), Access::raw(to));
  }
  template <detail::runtime::WritableBuffer To, uint32_t Rank>
  Stream& copy(const Image<detail::runtime::ElementIn<To>, Rank>& from, To&& to) {
    return copy_raw(Access::raw(from), Access::raw(to));
  }

  /// As the Image's functions of the same names. The texels are copied now.
  template <detail::runtime::WritableImage To>
  Stream& fill(To&& image, const detail::runtime::TexelIn<To>& texel) {
    return fill_bytes(Access::raw(image), std::as_bytes(std::span(&texel, 1)));
  }
  template <detail::runtime::WritableImage To>
  Stream& upload(To&& image, std::span<const detail::runtime::TexelIn<To>> texels) {
    return upload_texels(Access::raw(image), texels.size(), texels.data());
  }
  template <detail::runtime::WritableImage To>
  Stream& make_levels(To&& image) {
    return make_levels_raw(Access::raw(image));
  }

  /// Makes the next submit() come after other work. A device runs its submissions in order, so this matters only for
  /// work on another device. submit() then waits for that work, and throws if it failed.
  Stream& after(const Submission& work);

  /// Starts all that has been recorded. It stays recorded: submit again to replay it. To record more, call clear()
  /// or extend() first. If a launch cannot take the new value of a Changing, or would misread the layout of its
  /// weights, this throws and starts nothing.
  Submission submit();
  /// Submits, waits, and gives the seconds that the device took.
  double time();
  /// Submits, waits, and gives each command's time. To tell them apart, it lets no two commands overlap. It needs
  /// StreamOptions::profiled and DeviceInfo::timestamps.
  Profile profile();
  /// Forgets what has been recorded. Submitted work goes on.
  Stream& clear();
  /// Lets commands be added to those that were submitted. The next submit() runs them all.
  Stream& extend();

  /// How many barriers the recorded commands needed among themselves.
  size_t barriers() const;
  /// The device that it records for.
  Device device() const;

 private:
  using Access = detail::runtime::Access;
  using RawBuffer = detail::runtime::RawBuffer;
  using RawImage = detail::runtime::RawImage;
  friend Access;
  friend class Scratch;

  detail::runtime::StreamState& state() const;
  /// Null options are the defaults.
  Stream& launch(const Module& module, const RunOptions* options, const Grid& grid,
                 std::span<const detail::runtime::PlacedOperand> operands);
  Stream& declare(const RawBuffer& buffer, bool writes);
  Stream& fill_bytes(const RawBuffer& buffer, std::span<const std::byte> element);
  Stream& upload_bytes(const RawBuffer& buffer, std::span<const std::byte> bytes,
                       const std::vector<detail::runtime::LaidMatrix>* matrices);
  Stream& copy_raw(const RawBuffer& from, const RawBuffer& to);
  Stream& copy_raw(const RawBuffer& from, const RawImage& to);
  Stream& copy_raw(const RawImage& from, const RawBuffer& to);
  Stream& fill_bytes(const RawImage& image, std::span<const std::byte> texel);
  Stream& upload_texels(const RawImage& image, size_t count, const void* texels);
  Stream& make_levels_raw(const RawImage& image);

  std::unique_ptr<detail::runtime::StreamState> state_;
};

}  // namespace spvdsl
