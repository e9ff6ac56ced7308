// The other half of emission: regions become blocks.
#pragma once

#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"
#include "spvdsl/spirv/emit/float_rules.hpp"

namespace spvdsl::detail::spirv {

class FunctionWriter {
 public:
  SPVDSL_INLINE FunctionWriter(Declarations& declarations, bool debug_info, bool has_float_controls2);

  SPVDSL_INLINE void write(ir::FunctionId function, Section& into);

 private:
  /// A block that several branches may lead to.
  struct Join {
    Id label = 0;
    ir::Value first_phi{};
    bool reached = false;
    /// Where in `arrivals_` the latest branch to it left its values; 0 if none has.
    uint32_t last_arrival = 0;
  };
  /// Where a loop's or switch's exits go.
  struct Exits {
    Join merge, onward;
    /// Whether `onward` is the loop's header by now, and no longer its continuing block.
    bool is_continuing = false;
  };
  /// A value that is written where it is used: its id, which is good within one block.
  struct Placed {
    Id block = 0, id = 0;
  };

  SPVDSL_INLINE void begin_block(Id label);
  /// Ends the block with a branch, unless it has ended.
  SPVDSL_INLINE void flow_to(Id label);

  /// Notes that the open block is about to branch to a join, with the operands of `source` from `position` on.
  SPVDSL_INLINE void arrive(Join& join, ir::Value source, uint32_t position);
  void arrive(Join& join, ir::Value exit) { arrive(join, exit, join.first_phi ? ir::first_passed(module_, exit) : 0); }
  /// Ends the block with the branch that an exit, or a region's end if that is none, stands for.
  SPVDSL_INLINE void flow_to(Join& join, ir::Value exit);
  SPVDSL_INLINE void begin_join(const Join& join, bool keeps_every_phi = false);
  SPVDSL_INLINE void begin_merge(const Join& join, bool keeps_every_phi = false);
  SPVDSL_INLINE void write_phi(ir::Value phi, Words values_and_blocks);
  /// Gives where in the code its phis start.
  SPVDSL_INLINE size_t begin_loop_header(ir::Value loop, Id label);
  SPVDSL_INLINE void close_loop_header(const Join& header, size_t phis_at);

  /// All but its yield, which it gives.
  SPVDSL_INLINE ir::Value write_region(ir::RegionId region);
  SPVDSL_INLINE void write_statement(ir::Value id);
  SPVDSL_INLINE void write_branch(ir::Value id);
  SPVDSL_INLINE void write_loop(ir::Value id);
  SPVDSL_INLINE void write_loop_merge(ir::Value id, const Exits& exits);
  SPVDSL_INLINE void write_switch(ir::Value id);
  /// Gives the block of each case.
  SPVDSL_INLINE ir::Pool<Join> write_switch_header(ir::Value id, Join& merge);
  SPVDSL_INLINE void write_test(ir::Value id);
  SPVDSL_INLINE void write_variable(ir::Value id);
  SPVDSL_INLINE void write_instruction(ir::Value id, Id result);
  SPVDSL_INLINE void write_values_only(ir::Value id);
  SPVDSL_HOT void annotate_result(ir::Value id, Id result) {
    declared_.annotate(result, id);
    if (module_.header.float_rules != FloatRules::fast && module_.type_of(id).of_floats())
      write_float_rule(declared_, has_float_controls2_, id, result);
  }
  /// Says whether the sum has a fused product, and so was written.
  SPVDSL_INLINE bool write_fused_sum(ir::Value sum);
  SPVDSL_INLINE Id write_chain(ir::Value pointer);
  SPVDSL_INLINE void write_line(ir::Place place);
  SPVDSL_INLINE void append_memory_operands(WordList& words, ir::Value pointer, bool writes, bool always);
  SPVDSL_INLINE void append_texel_operands(WordList& words, size_t mask_at, uint16_t access, bool writes);
  SPVDSL_HOT Id use(ir::Value value) {
    const Id known = declared_.known_id(value);
    return known != 0 && (module_[value].marks & ir::mark_device_sized) == 0 ? known : place(value);
  }
  /// Gives the id of a value that is declared at first use, or written where it is used.
  SPVDSL_INLINE Id place(ir::Value value);
  SPVDSL_INLINE Id local(ir::Value variable);

  Declarations& declared_;
  const ir::Module& module_;
  bool debug_info_;
  bool has_float_controls2_;
  Section locals_, code_;
  ir::Pool<Exits> exits_;
  /// For each branch to a join with phis: where the one before it is, its block, then an id for each phi.
  ir::Pool<uint32_t> arrivals_;
  ir::Pool<Placed> placed_;
  /// By value; empty where fusing is forbidden, or left to the driver.
  ir::Pool<uint8_t> is_fused_product_;
  /// The open block; 0 after a terminator.
  Id block_ = 0;
  unsigned depth_ = 0;
  ir::Place line_;
};

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/emit/function_writer.ipp"
#include "spvdsl/spirv/emit/function_writer_control.ipp"
#endif
