// The verifier's check that phis stand where they may, and that every way to them passes values of their types.
#pragma once

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::ir {

/// It trusts that regions nest and that exits name regions around them.
class PhiCheck {
 public:
  struct Fault {
    Value at;
    const char* reason = nullptr;
  };

  explicit PhiCheck(const Module& module) : module_(module), edges_(module) {}

  /// The first that it finds; without a reason if there is none.
  Fault fault_in(RegionId function_body) {
    check_region(function_body, false);
    return fault_;
  }

 private:
  void require(bool holds, Value at, const char* otherwise) {
    if (!holds && fault_.reason == nullptr) fault_ = {at, otherwise};
  }

  void check_region(RegionId region, bool takes_parameters) {
    bool allows_phi = takes_parameters;
    module_.for_each(region, [&](Value id) {
      if (is_phi(module_, id)) return check_phi(id, allows_phi);
      allows_phi = is_construct(module_, id);
      if (!allows_phi && !is_exit_or_test(module_, id)) return;
      check_passed(id);
      if (!allows_phi) return;
      for_each_region_end(module_, id, [&](RegionId inner, Value onward) {
        require(!onward || yield_of(module_, inner) || !flows_on(module_, inner), id, "a region lacks its yield");
        check_region(inner, module_[id].op() != spv::OpSelectionMerge);
      });
    });
  }

  void check_phi(Value id, bool is_allowed) {
    require(is_allowed, id, "a phi neither follows a construct nor heads a region that takes values");
    const Type type = module_.type_of(id);
    require((type.kind != Kind::pointer || type.is_address()) && (type.contents & holds_opaque) == 0, id,
            "a phi is a logical pointer or of an opaque type");
  }

  void check_passed(Value source) {
    const OperandView with = module_.operands(source);
    uint32_t position = first_passed(module_, source);
    edges_.each_edge(source, [&](Edge edge) {
      for (Value phi = edge.first_phi; phi; phi = next_phi(module_, phi), ++position) {
        require(position >= with.size() || module_.type_id(with.value(position)) == module_.type_id(phi), source,
                "a value that it passes is not of its phi's type");
      }
    });
    require(position == with.size(), source, "it does not pass one value for each phi");
  }

  const Module& module_;
  EdgeFinder edges_;
  Fault fault_;
};

}  // namespace spvdsl::detail::ir
