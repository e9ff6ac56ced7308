#include "spvdsl/runtime/internal/queue.hpp"

#include <algorithm>
#include <cstdio>

#include "spvdsl/runtime/errors.hpp"

namespace spvdsl::detail::runtime {

Pending::Pending(std::shared_ptr<Context> context, Recordings recordings)
    : context_(std::move(context)), fence_(context_->fences.borrow()), recordings_(std::move(recordings)) {
  const auto follows_addresses = [](const auto& each) { return each->lease_ != nullptr; };
  if (std::ranges::any_of(recordings_, follows_addresses)) lease_.emplace(context_->leases);
}

void Pending::finish(const std::function<void(std::string_view)>& print, const std::exception_ptr& loss) {
  const std::scoped_lock lock(mutex_);
  if (is_finished_) return;
  loss_ = loss;
  SpoiledMemory& spoiled = context_->spoiled;
  for (const auto& recording : std::exchange(recordings_, {})) {
    if (loss) break;
    // A later replay may be writing the slot. Both are then blamed, as either may have made the fault.
    const bool has_failed_slot = recording->slots_.has_failed();
    if (has_failed_slot) recording->runs_alone_ = true;
    if (has_failed_slot && recording->runs_in_flight_ > 1) context_->device.wait_idle();
    // A dispatch counts as reading its log, so marking the log as spoiled also spoils all that the dispatch writes.
    const std::vector<Recording::Failure> failures =
        has_failed_slot || !recording->logs_.empty() ? recording->read_logs(print) : std::vector<Recording::Failure>();
    for (const Recording::Failure& failure : failures) {
      faults_.push_back(std::make_shared<Fault>(failure.error));
      if (!failure.log.empty()) spoiled.add(faults_.back(), failure.log);
    }
    spoiled.follow(recording->touches_);
    for (const Recording::Failure& failure : failures) spoiled.forget(failure.log);
    for (const Recording::Log& log : recording->logs_) spoiled.forget(range_of(log.buffer));
    --recording->runs_in_flight_;
  }
  lease_.reset();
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
  Recording::settle_layouts(recordings);
  std::vector<VkCommandBuffer> buffers;
  for (const auto& recording : recordings) {
    // A replay would empty the logs of a run that has not been read yet.
    if (!recording->logs_.empty()) wait_for(*recording->logs_.front().buffer.storage);
    if (recording->runs_alone_) {
      wait_for(*recording->slots_.last_block().storage);
      recording->slots_.clear_failures();
    }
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
    // If the device is lost, the work may still have started. It counts as finished only after waiting for the device.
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
    ++recording->runs_in_flight_;
    if (recording->uses_everything_) last_to_use_everything_ = last_serial_;
  }
  if (work->lease_) last_to_follow_addresses_ = last_serial_;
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
  // Work leaves the list only once it is finished, so a thread that does not find it there need not wait.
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
  if (work.loss_) std::rethrow_exception(work.loss_);
  for (const auto& fault : work.faults_) fault->report();
  if (!work.faults_.empty()) std::rethrow_exception(work.faults_.front()->report());
}

void Queue::wait_for(const Resource& resource) {
  const uint64_t serial = (std::max)({resource.used_by_.load(), last_to_use_everything_.load(),
                                      resource.is_address_taken() ? last_to_follow_addresses_.load() : 0});
  if (const auto work = in_flight_from(serial); work && work->serial_ == serial) await(*work, UINT64_MAX);
  const std::scoped_lock lock(mutex_);
  if (loss_) std::rethrow_exception(loss_);
}

}  // namespace spvdsl::detail::runtime
