#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spvdsl/module.hpp"
#include "spvdsl/runtime/internal/access.hpp"
#include "spvdsl/runtime/internal/code.hpp"

namespace spvdsl {

template <class Signature>
class Kernel;

/// A compute shader in SPIR-V, from any compiler. It is never lowered. It cannot change, and copies share it.
class Precompiled {
 public:
  /// Throws unless the words hold one entry point, for compute. They are not validated: they must be valid SPIR-V.
  explicit Precompiled(std::vector<uint32_t> words);
  explicit Precompiled(std::span<const uint32_t> words) : Precompiled(std::vector(words.begin(), words.end())) {}
  /// A move is a copy, so a Precompiled is never empty.
  Precompiled(const Precompiled&) = default;
  Precompiled& operator=(const Precompiled&) = default;

 private:
  friend class AnyKernel;

  std::shared_ptr<const std::vector<uint32_t>> words_;
};

/// A Kernel, a Module or a Precompiled, for the calls that take any of them. It shares ownership.
class AnyKernel {
 public:
  AnyKernel(const Module& module) : state_{module.ir()} {}
  AnyKernel(const Precompiled& code) : state_{code.words_, true} {}
  template <class Signature>
  AnyKernel(const Kernel<Signature>& kernel) : AnyKernel(kernel.module()) {}

 private:
  friend struct detail::runtime::Access;

  detail::runtime::Code state_;
};

}  // namespace spvdsl
