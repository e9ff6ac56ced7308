// The other half of emission: regions become blocks.
#pragma once

#include <vector>

#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

class FunctionWriter {
 public:
  SPVDSL_INLINE FunctionWriter(Declarations& declarations, bool debug_info, bool has_float_controls2);

  SPVDSL_INLINE void write(ir::FunctionId function, Section& into);

 private:
  /// Where a loop's or switch's exits go, and whether any that can run does.
  struct Exits {
    Id header = 0, merge = 0, continuing = 0;
    bool left = false, repeated = false;
  };
  /// A value that is written where it is used: its id, which is good within one block.
  struct Placed {
    Id block = 0, id = 0;
  };

  SPVDSL_INLINE void begin_block(Id label);
  SPVDSL_INLINE void begin_merge(Id label, bool reached);
  /// Ends the block with a branch, unless it has ended. Says whether it branched.
  SPVDSL_INLINE bool flow_to(Id label);
  SPVDSL_INLINE void write_region(ir::RegionId region);
  SPVDSL_INLINE void write_statement(ir::Value id);
  SPVDSL_INLINE void write_branch(ir::OperandView operands);
  SPVDSL_INLINE void write_loop(ir::OperandView operands);
  SPVDSL_INLINE void write_switch(ir::OperandView operands);
  SPVDSL_INLINE void write_test(ir::OperandView operands, bool ends_pass);
  SPVDSL_INLINE void write_variable(ir::Value id);
  SPVDSL_INLINE void write_instruction(ir::Value id, Id result);
  /// Says whether the sum has a fused product, and so was written.
  SPVDSL_INLINE bool write_fused_sum(ir::Value sum);
  SPVDSL_INLINE Id write_chain(ir::Value pointer);
  SPVDSL_INLINE void write_line(ir::Place place);
  SPVDSL_INLINE void append_memory_operands(WordList& words, ir::Value pointer, bool writes, bool always);
  SPVDSL_INLINE void append_texel_operands(WordList& words, size_t mask_at, uint16_t access, bool writes);
  SPVDSL_INLINE Id use(ir::Value value);
  SPVDSL_INLINE Id local(ir::Value variable);

  Declarations& declared_;
  const ir::Module& module_;
  bool debug_info_;
  bool has_float_controls2_;
  Section locals_, code_;
  std::vector<Exits> exits_;
  std::vector<Placed> placed_;
  /// By value; empty where fusing is forbidden, or left to the driver.
  std::vector<bool> is_fused_product_;
  /// The open block; 0 after a terminator.
  Id block_ = 0;
  unsigned depth_ = 0;
  ir::Place line_;
};

}  // namespace spvdsl::detail::spirv

#ifndef SPVDSL_COMPILED
#include "spvdsl/spirv/emit/function_writer.ipp"
#endif
