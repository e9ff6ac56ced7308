#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "spvdsl/runtime/internal/address_origins.hpp"
#include "spvdsl/runtime/internal/build.hpp"
#include "spvdsl/runtime/internal/launch_checks.hpp"
#include "spvdsl/runtime/internal/pipeline.hpp"
#include "spvdsl/runtime/internal/storage.hpp"

namespace spvdsl::detail::runtime {

/// A kernel's constant tables on the device, from its first launch on.
struct UploadedTables {
  std::mutex mutex;
  Slice buffer;
};

/// A kernel, compiled one way.
struct Variant {
  RunOptions options;
  ResourceNeeds resources;
  BuildFacts facts;
  /// Nothing unless it uses device addresses.
  std::optional<AddressOrigins> addresses;
  std::shared_ptr<Pipeline> pipeline;
  /// Null unless `facts` has tables.
  std::unique_ptr<UploadedTables> tables;
  /// Null unless the host makes checks for each launch.
  std::unique_ptr<LaunchChecks> checks;
  /// The buffers that must be reached by address, since the device cannot bind so many.
  std::vector<AddressedBuffer> surplus{};
  /// Its constant tables are in its code, since no binding was left for them.
  bool keeps_tables = false;
};

/// Finds a variant by the kernel's identity, and a pipeline by its words, so that a kernel traced again costs the
/// driver nothing. What belongs to kernels that are gone is dropped now and then. Compiling holds no lock.
class PipelineCache {
 public:
  PipelineCache(std::shared_ptr<Context> context, const DeviceOptions& options);

  const BuildSettings& settings() const { return settings_; }
  PipelineWorks& works() { return works_; }
  DeviceStatistics statistics() const { return {compiled_, works_.created, works_.disk_hits}; }

  /// Good for as long as the code lives.
  const Variant& variant(const Code& code, const RunOptions& options, const ResourceNeeds& resources);
  std::shared_ptr<const Reflection> declared_interface(const Code& code, const std::vector<SpecValue>& constants);

 private:
  struct Entry {
    std::weak_ptr<const void> code;
    std::vector<std::unique_ptr<const Variant>> variants;
    std::vector<std::pair<std::vector<SpecValue>, std::shared_ptr<const Reflection>>> interfaces;
  };

  Entry& entry(const Code& code);
  const Variant* known_variant(const Code& code, const RunOptions& options, const ResourceNeeds& resources);
  std::unique_ptr<Variant> compile_variant(const Code& code, const RunOptions& options, const ResourceNeeds& resources);
  void sweep();
  std::shared_ptr<Pipeline> pipeline(PipelineSource source);

  std::shared_ptr<Context> context_;
  BuildSettings settings_;
  PipelineWorks works_;
  std::atomic<uint64_t> compiled_ = 0;
  std::mutex mutex_;
  std::unordered_map<const void*, Entry> entries_;
  std::unordered_multimap<size_t, std::shared_ptr<Pipeline>> pipelines_;  // by the hash of their words
  size_t sweep_at_ = 0;
};

}  // namespace spvdsl::detail::runtime
