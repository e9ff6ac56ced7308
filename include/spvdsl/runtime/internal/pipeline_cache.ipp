#include "spvdsl/runtime/internal/pipeline_cache.hpp"

#include <string_view>

#include "spvdsl/runtime/internal/binding_edits.hpp"
#include "spvdsl/runtime/internal/surplus_buffers.hpp"

namespace spvdsl::detail::runtime {

PipelineCache::PipelineCache(std::shared_ptr<Context> context, const DeviceOptions& options)
    : context_(std::move(context)),
      settings_(context_->device.physical(), options),
      works_{DiskCache(options), options.on_module} {}

const Variant* PipelineCache::known_variant(const Code& code, const RunOptions& options,
                                            const ResourceNeeds& resources) {
  for (const auto& known : entry(code).variants) {
    if (known->options == options && known->resources == resources) return known.get();
  }
  return nullptr;
}

std::unique_ptr<Variant> PipelineCache::compile_variant(const Code& code, const RunOptions& options,
                                                        const ResourceNeeds& resources) {
  Built built = build(settings_, code, options, resources);
  mark_aliases(built.source.words, resources.aliases);
  declare_empty(built.source.words, resources.empty);
  std::optional<AddressOrigins> addresses;
  if (built.source.needs.has(Feature::buffer_device_address))
    addresses = address_origins(built.source.words, built.source.layout);
  auto tables = built.facts.tables ? std::make_unique<UploadedTables>() : nullptr;
  auto checks = built.facts.checks ? std::make_unique<LaunchChecks>(built.facts.checks) : nullptr;
  auto made =
      std::make_unique<Variant>(Variant{options, resources, std::move(built.facts), std::move(addresses),
                                        pipeline(std::move(built.source)), std::move(tables), std::move(checks)});

  const Interface& kernel = made->pipeline->interface();
  made->surplus = surplus_of(kernel, made->facts, settings_.device);
  const uint64_t excess = made->surplus.empty() ? kernel.surplus_buffers(settings_.device) : 0;
  if (excess == 0) return made;
  if (!made->tables) refuse_surplus(kernel, made->facts, options, settings_.device);

  // Constant tables give their binding up, though the driver then takes longer to compile.
  ResourceNeeds frugal = resources;
  frugal.keeps_tables = true;
  made = compile_variant(code, options, frugal);
  made->resources = resources;
  made->keeps_tables = true;
  return made;
}

const Variant& PipelineCache::variant(const Code& code, const RunOptions& options, const ResourceNeeds& resources) {
  if (!options.name.empty()) {
    RunOptions unnamed = options;
    unnamed.name.clear();
    return variant(code, unnamed, resources);
  }
  std::unique_lock lock(mutex_);
  if (const Variant* known = known_variant(code, options, resources)) return *known;
  lock.unlock();

  std::unique_ptr<Variant> made = compile_variant(code, options, resources);
  if (resources.unproven_checks.empty()) ++compiled_;

  lock.lock();
  if (made->tables) sweep();  // The tables of dropped kernels still hold device memory.
  if (const Variant* known = known_variant(code, options, resources)) return *known;
  return *entry(code).variants.emplace_back(std::move(made));
}

std::shared_ptr<const Reflection> PipelineCache::declared_interface(const Code& code,
                                                                    const std::vector<SpecValue>& constants) {
  std::unique_lock lock(mutex_);
  for (const auto& [known_constants, known] : entry(code).interfaces) {
    if (known_constants == constants) return known;
  }
  lock.unlock();

  auto made = std::make_shared<const Reflection>(reflect_source(code, constants));
  lock.lock();
  entry(code).interfaces.emplace_back(constants, made);
  return made;
}

PipelineCache::Entry& PipelineCache::entry(const Code& code) {
  if (entries_.size() >= sweep_at_) sweep();
  Entry& found = entries_[code.owner.get()];
  if (found.code.expired()) found = {.code = code.owner};  // new, or left by a kernel that had this address
  return found;
}

void PipelineCache::sweep() {
  constexpr size_t spare = 256;
  std::erase_if(entries_, [](const auto& each) { return each.second.code.expired(); });
  sweep_at_ = 2 * entries_.size() + spare;
  if (pipelines_.size() < sweep_at_) return;
  std::erase_if(pipelines_, [](const auto& each) { return each.second.use_count() == 1; });
}

std::shared_ptr<Pipeline> PipelineCache::pipeline(PipelineSource source) {
  const size_t hash = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(source.words.data()), source.words.size() * sizeof(uint32_t)});
  const auto known = [&](const PipelineSource& wanted) -> std::shared_ptr<Pipeline> {
    for (auto [each, end] = pipelines_.equal_range(hash); each != end; ++each) {
      if (each->second->source() == wanted) return each->second;
    }
    return nullptr;
  };
  std::unique_lock lock(mutex_);
  if (auto found = known(source)) return found;
  lock.unlock();

  auto made = std::make_shared<Pipeline>(context_, std::move(source));
  lock.lock();
  if (auto found = known(made->source())) return found;
  pipelines_.emplace(hash, made);
  return made;
}

}  // namespace spvdsl::detail::runtime
