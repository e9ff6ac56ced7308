#include "spvdsl/runtime/internal/known_launches.hpp"

namespace spvdsl::detail::runtime {

bool KnownLaunches::has_options(KnownLaunch& known, const RunOptions& options) {
  // Any name will do.
  if (known.options.name != options.name) known.options.name = options.name;
  return known.options == options;
}

KnownLaunch* KnownLaunches::insert(std::unique_ptr<KnownLaunch> known) {
  size_t place = first_place(known->hash);
  while (table_[place]) place = next_place(place);
  table_[place] = std::move(known);
  return table_[place].get();
}

KnownLaunch* KnownLaunches::find_or_add(const LaunchKey& key, const std::shared_ptr<const void>& code) {
  constexpr size_t most = 8192;
  if (KnownLaunch* known = find(key)) return known;
  if (size_ == most) return nullptr;
  if (2 * size_ == table_.size()) {
    for (auto& each : std::exchange(table_, Table(2 * table_.size()))) {
      if (each) insert(std::move(each));
    }
  }
  auto made = std::make_unique<KnownLaunch>();
  made->hash = key.hash;
  made->code = key.code;
  made->code_owner = code;
  made->keys.assign(key.resources.data(), key.resources.data() + key.count);
  if (key.options != nullptr) made->options = *key.options;
  made->options.name.clear();
  made->has_default_options = made->options == RunOptions{};
  ++size_;
  return insert(std::move(made));
}

void KnownLaunches::clear() {
  for (auto& each : table_) each.reset();
  size_ = 0;
}

}  // namespace spvdsl::detail::runtime
