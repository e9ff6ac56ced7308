#include "spvdsl/runtime/internal/queue.hpp"

#include <algorithm>
#include <cstdio>

#include "spvdsl/runtime/errors.hpp"

namespace spvdsl::detail::runtime {

Pending::Pending(std::shared_ptr<Context> context, Recordings recordings)
    : context_(std::move(context)), fence_(context_->fences.borrow()), recordings_(std::move(recordings)) {}

Pending::~Pending() {
  if (!hides_fault_) return;
  try {
    std::rethrow_exception(failure_);
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "spvdsl: work that nothing waited for has failed: %s\n", fault.what());
  } catch (...) {
    std::fputs("spvdsl: work that nothing waited for has failed\n", stderr);
  }
}

void Pending::finish(const std::function<void(std::string_view)>& print, const std::exception_ptr& loss) {
  const std::scoped_lock lock(mutex_);
  if (is_finished_) return;
  failure_ = loss;
  for (const auto& recording : std::exchange(recordings_, {})) {
    try {
      if (!loss) recording->read_logs(print);
    } catch (...) {
      if (!hides_fault_.exchange(true)) failure_ = std::current_exception();
    }
  }
  is_finished_ = true;
}

Queue::Queue(std::shared_ptr<Context> context, std::function<void(std::string_view)> print)
    : context_(std::move(context)), device_(context_->device), print_(std::move(print)) {}

Queue::~Queue() {
  try {
    if (!in_flight_.empty()) await(*std::shared_ptr(in_flight_.back()), UINT64_MAX);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spvdsl: %s\n", error.what());
  }
}

std::shared_ptr<Pending> Queue::in_flight_from(uint64_t serial) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::lower_bound(in_flight_, serial, {}, [](const auto& each) { return each->serial_; });
  return found == in_flight_.end() ? nullptr : *found;
}

std::shared_ptr<Pending> Queue::submit(Recordings recordings) {
  while (const std::shared_ptr<Pending> oldest = in_flight_from(0)) {
    if (!done(*oldest)) break;
  }
  std::vector<VkCommandBuffer> buffers;
  for (const auto& recording : recordings) {
    // A replay would empty the logs of a run that has not been read yet.
    if (!recording->logs_.empty()) wait_for(*recording->logs_.front().second.storage);
    buffers.push_back(recording->commands());
  }
  auto work = std::make_shared<Pending>(context_, std::move(recordings));
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = static_cast<uint32_t>(buffers.size()),
                          .pCommandBuffers = buffers.data()};

  const std::scoped_lock lock(mutex_);
  if (loss_) std::rethrow_exception(loss_);
  in_flight_.push_back(work);
  const VkResult result = device_.submit(info, work->fence_->handle());
  if (result != VK_SUCCESS) {
    in_flight_.pop_back();
    // After a loss the work may have started, and counts as over only once the device has been waited for.
    if (result == VK_ERROR_DEVICE_LOST) device_.wait_idle();
    try {
      fail(result, "submit work");
    } catch (const DeviceLost&) {
      loss_ = std::current_exception();
      throw;
    }
  }
  work->serial_ = ++last_serial_;
  for (const auto& recording : work->recordings_) {
    for (const auto& resource : recording->held_) resource->used_by_.store(last_serial_, std::memory_order_release);
    if (recording->uses_everything_) last_to_use_everything_ = last_serial_;
  }
  return work;
}

bool Queue::await(Pending& work, uint64_t nanoseconds) {
  std::exception_ptr loss;
  if (!work.is_finished_) {
    VkFence fence = work.fence_->handle();
    const VkResult result = device_.vk().vkWaitForFences(device_.handle(), 1, &fence, VK_TRUE, nanoseconds);
    if (result == VK_TIMEOUT) return false;
    try {
      check(result, "finish the work");
    } catch (const DeviceLost&) {
      loss = std::current_exception();
    }
    // A wait on a lost device may also succeed.
    const std::scoped_lock lock(mutex_);
    if (!loss) loss = loss_;
  }
  // Each leaves the list only once it is finished, so that a thread that does not find it there need not wait.
  for (auto oldest = in_flight_from(0); oldest && oldest->serial_ <= work.serial_; oldest = in_flight_from(0)) {
    oldest->finish(print_, loss);
    const std::scoped_lock lock(mutex_);
    if (!in_flight_.empty() && in_flight_.front() == oldest) in_flight_.pop_front();
    if (loss) loss_ = loss;
  }
  return true;
}

bool Queue::done(Pending& work) { return await(work, 0); }

void Queue::wait(Pending& work) {
  await(work, UINT64_MAX);
  if (!work.failure_) return;
  work.hides_fault_ = false;
  std::rethrow_exception(work.failure_);
}

void Queue::wait_for(const Resource& resource) {
  const uint64_t serial = (std::max)(resource.used_by_.load(), last_to_use_everything_.load());
  if (const auto work = in_flight_from(serial); work && work->serial_ == serial) await(*work, UINT64_MAX);
  const std::scoped_lock lock(mutex_);
  if (loss_) std::rethrow_exception(loss_);
}

}  // namespace spvdsl::detail::runtime
