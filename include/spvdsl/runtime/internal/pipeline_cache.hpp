#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "spvdsl/passes/lower/addressed_buffer.hpp"
#include "spvdsl/runtime/internal/pipeline.hpp"

namespace spvdsl::detail::runtime {

struct DeviceState;

/// What a launch's resources decide about its kernel.
struct ResourceNeeds {
  /// The set and binding of each buffer that is too large to bind.
  std::vector<AddressedBuffer> by_address;
  /// Some tensor has no native form.
  bool lowered_tensors = false;

  friend bool operator==(const ResourceNeeds&, const ResourceNeeds&) = default;
};

/// A module, compiled one way.
struct Variant {
  RunOptions options;
  ResourceNeeds resources;
  Features lowered;
  std::shared_ptr<const Pipeline> pipeline;
};

/// Finds a variant by the module's identity, and a pipeline by its words, so that a kernel traced again costs the
/// driver nothing. What belongs to modules that are gone is dropped now and then. Compiling holds no lock.
class PipelineCache {
 public:
  std::shared_ptr<const Variant> variant(const DeviceState& device, const Module& module, const RunOptions& options,
                                         const ResourceNeeds& resources);
  /// The module's interface as its source declares it, before any lowering.
  std::shared_ptr<const Reflection> declared_interface(const Module& module, const std::vector<SpecValue>& constants);

 private:
  struct Entry {
    std::weak_ptr<const ir::Module> module;
    std::vector<std::shared_ptr<const Variant>> variants;
    std::vector<std::pair<std::vector<SpecValue>, std::shared_ptr<const Reflection>>> interfaces;
  };

  Entry& entry(const Module& module);
  void sweep();
  std::shared_ptr<const Pipeline> pipeline(const DeviceState& device, PipelineSource source);

  std::mutex mutex_;
  std::unordered_map<const ir::Module*, Entry> entries_;
  std::unordered_multimap<size_t, std::shared_ptr<const Pipeline>> pipelines_;  // by the hash of their words
  size_t sweep_at_ = 0;
};

}  // namespace spvdsl::detail::runtime
