#include "spvdsl/runtime/internal/kernel_name.hpp"

#include <array>
#include <cstdio>

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/runtime/internal/disk_cache.hpp"

namespace spvdsl::detail::runtime {

inline ir::Place origin_of(const ir::Module& module) {
  // A shader may begin with what it includes, so its place is that of its first statement.
  const ir::Value statement = module[module[module.header.entry].body].first;
  if (module.header.language != spv::SourceLanguageUnknown && statement) return module.details(statement).place;
  for (uint32_t index = 1; index < module.value_count(); ++index) {
    if (const ir::Place place = module.details(ir::Value{index}).place; place.line != 0) return place;
  }
  return {};
}

std::string kernel_name(const Code& code) {
  if (code.is_precompiled) {
    const auto hash = static_cast<unsigned>(hash_bytes({std::as_bytes(std::span(code.words()))}));
    std::array<char, 24> text{};
    std::snprintf(text.data(), text.size(), "SPIR-V %08x", hash);
    return text.data();
  }
  const ir::Place place = origin_of(code.module());
  if (place.line == 0) return "kernel";
  const std::string_view path = code.module()[place.file];
  return std::string(path.substr(path.find_last_of("/\\") + 1)) + ':' + std::to_string(place.line);
}

}  // namespace spvdsl::detail::runtime
