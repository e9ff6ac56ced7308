// Which bytes a load or a store touches. Shared memory has no layout of its own, and counts as tightly packed.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/emit_options.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes::sanitizer {

/// The values that static numbers will have once the module is specialised.
class LaunchConstants final : Rewriter {
 public:
  LaunchConstants(const ir::Module& module, ir::List<SpecValue> given) : Rewriter(module), given_(given) {}

  uint32_t of(Value number) {
    if ((in[number].marks & ir::mark_device_sized) != 0) {
      in.refuse("the sanitizer cannot follow memory whose size depends on a matrix's length", in.details(number).place);
    }
    return static_cast<uint32_t>(value(number).known().value_or(0));
  }

 private:
  Value rewrite(Value old) override {
    if (in[old].op() != spv::OpSpecConstant) return copy(old);
    const TypeId scalar = type(in.type_id(old));
    for (const SpecValue& each : given_) {
      if (each.id() != ir::operand(in, old, Role::spec_id).word) continue;
      return each.is_whole() && !out[scalar].of_floats() ? out.constant(scalar, each.whole())
                                                         : out.number(scalar, each.real_for(out[scalar].format));
    }
    return value(in.default_of(old));
  }

  ir::List<SpecValue> given_;
};

/// Consecutive bytes, which may come again at fixed distances.
struct Run {
  struct Repeat {
    uint32_t count, stride;
  };
  uint32_t offset, bytes;
  std::vector<Repeat> repeats{};

  uint32_t end() const {
    uint32_t last = offset + bytes;
    for (const Repeat& each : repeats) last += (each.count - 1) * each.stride;
    return last;
  }
};

class ByteLayout {
 public:
  /// A type in memory. The components of a column of a row-major matrix lie `spread` bytes apart.
  struct Shape {
    TypeId type;
    uint32_t spread = 0;
  };

  ByteLayout(const ir::Module& module, LaunchConstants& constants) : module_(module), constants_(constants) {}

  /// 0 for a runtime array.
  uint32_t length_of(TypeId id) const {
    return module_[id].extent ? constants_.of(module_[id].extent) : module_[id].length;
  }

  Shape part_of(Shape whole, uint32_t member = 0) const {
    const ir::Type type = module_[whole.type];
    return {module_.part_type(whole.type, type.kind == ir::Kind::structure ? member : 0),
            type.row_major ? type.stride : 0};
  }

  /// From one element, column or component to the next.
  uint32_t stride_of(Shape whole) const {
    const ir::Type type = module_[whole.type];
    if (whole.spread != 0) return whole.spread;
    if (type.row_major) return type.bits / 8U;
    return type.stride != 0 ? type.stride : size_of({type.element});
  }

  uint32_t offset_of(Shape whole, uint32_t index) const {
    if (module_[whole.type].kind != ir::Kind::structure) return index * stride_of(whole);
    const std::vector<ir::Member>& members = module_.declaration(whole.type).members;
    if (members[index].offset != ir::no_offset) return members[index].offset;
    uint32_t offset = 0;
    for (uint32_t i = 0; i < index; ++i) offset += size_of({members[i].type});
    return offset;
  }

  uint32_t size_of(Shape shape) const {
    const ir::Type type = module_[shape.type];
    if (type.kind == ir::Kind::pointer) return 8;
    if (type.is_scalar()) return type.of_bools() ? 4 : type.bits / 8U;
    const uint32_t length = length_of(shape.type);
    uint32_t size = 0;
    for (uint32_t i = type.kind == ir::Kind::structure ? 0 : length - 1; i < length; ++i) {
      size = (std::max)(size, offset_of(shape, i) + size_of(part_of(shape, i)));
    }
    return size;
  }

  /// The bytes of the narrowest scalar in it, or 4 if that is less.
  uint32_t finest_in(TypeId id) const {
    const ir::Type type = module_[id];
    if (type.kind == ir::Kind::pointer || type.is_scalar()) return (std::min)(size_of({id}), 4U);
    if (type.kind != ir::Kind::structure) return finest_in(type.element);
    uint32_t finest = 4;
    for (const ir::Member& member : module_.declaration(id).members) {
      finest = (std::min)(finest, finest_in(member.type));
    }
    return finest;
  }

  /// Adds every byte but padding.
  void add_whole(std::vector<Run>& runs, Shape shape, uint32_t offset) const {
    const ir::Type type = module_[shape.type];
    if (type.kind == ir::Kind::pointer || type.is_scalar()) return add(runs, {offset, size_of(shape)});
    if (type.kind == ir::Kind::structure) {
      for (uint32_t i = 0; i < type.length; ++i) add_whole(runs, part_of(shape, i), offset + offset_of(shape, i));
      return;
    }
    const Run::Repeat repeat{length_of(shape.type), stride_of(shape)};
    std::vector<Run> first;
    add_whole(first, part_of(shape), offset);
    for (Run& each : first) {
      if (each.repeats.empty() && each.bytes == repeat.stride) {
        each.bytes *= repeat.count;
      } else if (repeat.count > 1) {
        each.repeats.push_back(repeat);
      }
      add(runs, each);
    }
  }

  /// Adds the parts of a loaded value that the kernel goes on to use. Front ends load a whole vector for `v.xy`.
  void add_used(std::vector<Run>& runs, Shape shape, uint32_t offset, std::vector<Value> copies,
                const analysis::Uses& uses) const {
    std::map<uint32_t, std::vector<Value>> parts;  // none for a component that a shuffle takes
    for (size_t i = 0; i < copies.size(); ++i) {
      for (const auto [user, position] : uses.of(copies[i])) {
        const spv::Op op = ir::operation_of(module_, user).op();
        if (op == spv::OpCopyLogical) {
          copies.push_back(user);
        } else if (op == spv::OpFunctionCall) {
          const Value parameter = module_[ir::operand(module_, user, Role::callee).function()].parameter(position - 1);
          if (std::find(copies.begin(), copies.end(), parameter) == copies.end()) copies.push_back(parameter);
        } else if (op == spv::OpCompositeExtract) {
          parts[ir::operand(module_, user, Role::index).word].push_back(user);
        } else if (op == spv::OpVectorShuffle && position < 2) {
          const uint32_t first = position == 0 ? 0 : length_of(module_.type_id(module_.operands(user).value(0)));
          for (const ir::Operand each : ir::operands_from(module_, user, Role::components)) {
            if (each.word - first < length_of(shape.type)) parts[each.word - first].emplace_back();
          }
        } else {
          return add_whole(runs, shape, offset);
        }
      }
    }
    for (const auto& [index, values] : parts) {
      if (index >= length_of(shape.type)) continue;
      if (std::find(values.begin(), values.end(), Value{}) != values.end()) {
        add_whole(runs, part_of(shape, index), offset + offset_of(shape, index));
      } else {
        add_used(runs, part_of(shape, index), offset + offset_of(shape, index), values, uses);
      }
    }
  }

 private:
  static void add(std::vector<Run>& runs, const Run& next) {
    if (!runs.empty() && runs.back().repeats.empty() && next.repeats.empty() && runs.back().end() == next.offset) {
      runs.back().bytes += next.bytes;
    } else if (next.bytes != 0) {
      runs.push_back(next);
    }
  }

  const ir::Module& module_;
  LaunchConstants& constants_;
};

}  // namespace spvdsl::detail::passes::sanitizer
