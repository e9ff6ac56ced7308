#include "spvdsl/passes/lower/memory/buffer_addresses.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class BufferAddresses : public Rewriter {
 public:
  BufferAddresses(const ir::Module& source, std::span<const AddressedBuffer> bindings)
      : Rewriter(source), bindings_(bindings), tables_(bindings.size()), fields_(bindings.size()) {}

 private:
  /// The members of a table.
  static constexpr uint32_t address_field = 0, size_field = 1;

  uint32_t base_alignment(Value buffer) const { return bindings_[position(buffer)].alignment; }

  Value rewrite(Value old) override {
    if (const size_t which = position(old); which < bindings_.size()) {
      return is_moved(old) ? table(which, old) : shifted(old, bindings_[which].shift);
    }
    const spv::Op op = in[old].op();
    if (op != spv::OpAccessChain && op != spv::OpArrayLength) return copy(old);

    const Value base = ir::input(in, old, Role::pointer);
    if (is_moved(base)) {
      return op == spv::OpArrayLength
                 ? length(old)
                 : block_at(base, field(base, address_field), base_alignment(base))[operand(old, Role::index).id()];
    }
    const bool is_element =
        in[in.type_of(base).element].kind == ir::Kind::runtime_array && in[base].op() == spv::OpAccessChain;
    return is_element && is_moved(ir::input(in, base, Role::pointer)) ? element(base, operand(old, Role::index)).id()
                                                                      : copy(old);
  }

  /// Where `bindings_` lists this variable; its size if it does not.
  size_t position(Value old) const {
    if (in[old].phase != ir::Phase::global || in.type_of(old).storage != spv::StorageClassStorageBuffer)
      return bindings_.size();
    const auto number = [&](spv::Decoration which) {
      return in.find_decoration(in.details(old).decorations, which).value_or(0);
    };
    const auto is_it = [&](const AddressedBuffer& each) {
      return each.set == number(spv::DecorationDescriptorSet) && each.binding == number(spv::DecorationBinding);
    };
    return std::ranges::find_if(bindings_, is_it) - bindings_.begin();
  }
  bool is_moved(Value old) const {
    const size_t which = position(old);
    return which < bindings_.size() && bindings_[which].shift == 0;
  }

  Value shifted(Value old, uint32_t bytes) {
    const ir::Type pointer = in.type_of(old);
    ir::Struct block = out.declaration(type(pointer.element));
    for (ir::Member& member : block.members) member.offset += bytes;
    const Value made = b.global(out.structure(std::move(block)), pointer.storage, {}, pointer.access);
    copy_details(old, made);
    return made;
  }

  size_t owner_of_table(size_t which) const {
    size_t last = bindings_.size() - 1;
    while (bindings_[which].shares_table && !bindings_[last].shares_table) --last;
    return bindings_[which].shares_table ? last : which;
  }
  uint32_t row_of(size_t which) const {
    const auto earlier = std::ranges::count_if(bindings_.first(which), &AddressedBuffer::shares_table);
    return bindings_[which].shares_table ? static_cast<uint32_t>(earlier) : 0;
  }

  /// The table that takes a buffer's binding. All variables on that binding share it.
  Value table(size_t which, Value old) {
    // Only the Vulkan memory model can make an access through an address coherent or volatile.
    out.header.vulkan_memory_model |= (in.type_of(old).access & (ir::access_any_coherent | ir::access_volatile)) != 0;
    which = owner_of_table(which);
    if (tables_[which]) return tables_[which];
    const TypeId wide = out.integer(64, false);
    ir::Struct rows{.is_block = true};
    for (uint32_t row = 0; row <= row_of(which); ++row) {
      rows.members.push_back({wide, out.add_text("address"), 16 * row});
      rows.members.push_back({wide, out.add_text("size"), (16 * row) + 8});
    }
    const TypeId block = out.structure(std::move(rows));
    const Value made = b.global(block, spv::StorageClassStorageBuffer, in[in.details(old).name], ir::access_read_only);
    out.decorate(made, spv::DecorationDescriptorSet, {ir::literal(bindings_[which].set)});
    out.decorate(made, spv::DecorationBinding, {ir::literal(bindings_[which].binding)});
    return tables_[which] = made;
  }

  /// Loads a field of a buffer's table from a private copy, which the entry point fills.
  Expr field(Value buffer, uint32_t index) {
    Value& copy = fields_[position(buffer)][index];
    if (!copy)
      copy = b.global(out.integer(64, false), spv::StorageClassPrivate, index == address_field ? "address" : "size");
    return expr(copy).load();
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId entry = copy_program();
    b.cursor = {out[entry].body, {}};
    for (size_t which = 0; which < fields_.size(); ++which) {
      for (uint32_t index = 0; index < 2; ++index) {
        const Value copy = fields_[which][index];
        if (copy) b.store(copy, expr(tables_[owner_of_table(which)])[(2 * row_of(which)) + index].load());
      }
    }
    return entry;
  }

  Expr block_at(Value buffer, Expr address, uint32_t alignment) {
    const ir::Type old = in.type_of(buffer);
    return expr(b.bitcast(
        address, out.pointer(type(old.element), spv::StorageClassPhysicalStorageBuffer, old.access, alignment)));
  }

  Expr element(Value array, Expr index) {
    const Value buffer = ir::input(in, array, Role::pointer);
    const uint32_t stride = in[in.type_of(array).element].stride;
    const Expr address = field(buffer, address_field);
    const uint32_t alignment = 1U << std::countr_zero(stride | base_alignment(buffer));
    return block_at(buffer, address + index.to(address.type_id()) * stride,
                    alignment)[operand(array, Role::index).id()][0U];
  }

  Expr length(Value old) {
    const Value buffer = ir::input(in, old, Role::pointer);
    const ir::Member array =
        in.declaration(in.type_of(buffer).element).members[ir::operand(in, old, Role::member).word];
    return ((field(buffer, size_field) - array.offset) / in[array.type].stride).to(type(in.type_id(old)));
  }

  std::span<const AddressedBuffer> bindings_;
  std::vector<Value> tables_;
  std::vector<std::array<Value, 2>> fields_;
};

SPVDSL_INLINE ir::Module reach_by_address(const ir::Module& module, std::span<const AddressedBuffer> bindings) {
  return BufferAddresses(module, bindings).run();
}

}  // namespace spvdsl::detail::passes
