// One row for each opcode that the IR uses: its group, result and operands, traits, and capability.
#include "spvdsl/ir/ops/operand_lists.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir {
namespace operations {

using G = Group;

inline constexpr unsigned updates = reads_memory | writes_memory | orders_memory | varies;
inline constexpr unsigned waits = orders_memory | convergent;
inline constexpr unsigned by_lane = convergent | varies;
inline constexpr unsigned for_all_lanes = convergent | subgroup_uniform;
inline constexpr unsigned like_a_call = updates | has_side_effect | convergent;

// clang-format off
SPVDSL_INLINE constexpr Operation table[] = {
    {spv::OpNop, G::unknown, unknown, like_a_call},
    // Constants and variables.
    {spv::OpConstant, G::constant, {E::value, {{R::low_word, E::literal}, {R::high_word, E::literal}}}},
    {spv::OpSpecConstant, G::constant, {E::value, {{R::spec_id, E::literal}}}, pinned},
    {spv::OpConstantNull, G::constant, {E::value, {}}},
    {spv::OpUndef, G::constant, {E::value, {}}},
    {spv::OpVariable, G::variable, {E::pointer, {maybe(R::initial, E::value)}, Check::initial_value}, pinned},
    {spv::OpFunctionParameter, G::variable, {E::value, {}}, pinned},
    {spv::OpPhi, G::variable, {E::value, {}}, pinned},
    // Memory.
    {spv::OpLoad, G::memory, {E::pointee, {pointer(use_read)}}, reads_memory},
    {spv::OpStore, G::memory, {E::nothing, {pointer(use_write), {R::stored, E::pointee}}}, writes_memory},
    {spv::OpAccessChain, G::memory, {E::pointer, {pointer(use_none), {R::index, E::integer}}, Check::access}, partial},
    {spv::OpArrayLength, G::memory, {E::integer, {pointer(use_none), {R::member, E::literal}}, Check::array_length}},
    // Composites.
    {spv::OpCompositeConstruct, G::composite, {E::value, {many(R::parts, E::value)}, Check::construction}, specializes},
    {spv::OpCompositeConstructReplicateEXT, G::composite, one(E::value, E::result_scalar), specializes},
    {spv::OpCompositeExtract, G::composite,
     {E::value, {{R::composite, E::value}, {R::index, E::literal}}, Check::extraction}, specializes},
    {spv::OpCompositeInsert, G::composite,
     {E::value, {{R::part, E::value}, {R::whole, E::result_type}, {R::part_index, E::literal}}, Check::insertion},
     specializes},
    {spv::OpVectorExtractDynamic, G::composite,
     {E::value, {{R::composite, E::vector}, {R::index, E::integer}}, Check::extraction}, partial},
    {spv::OpVectorShuffle, G::composite,
     {E::vector, {{R::x, E::vector}, {R::y, E::vector}, many(R::components, E::literal)}, Check::shuffle}, specializes},
    {spv::OpCopyObject, G::composite, one(E::value, E::value, Check::copy)},
    {spv::OpCopyLogical, G::composite, one(E::value, E::value, Check::copy)},
    // Conversions.
    {spv::OpConvertFToU, G::conversion, one(E::integers, E::shaped_floats), partial},
    {spv::OpConvertFToS, G::conversion, one(E::integers, E::shaped_floats), partial},
    {spv::OpConvertSToF, G::conversion, one(E::floats, E::shaped_integers)},
    {spv::OpConvertUToF, G::conversion, one(E::floats, E::shaped_integers)},
    {spv::OpUConvert, G::conversion, one(E::integers, E::shaped_integers, Check::resize)},
    {spv::OpSConvert, G::conversion, one(E::integers, E::shaped_integers, Check::resize), specializes},
    {spv::OpFConvert, G::conversion, one(E::floats, E::shaped_floats, Check::resize), specializes},
    {spv::OpBitcast, G::cast, one(E::value, E::value, Check::same_size)},
    {spv::OpConvertPtrToU, G::cast, one(E::integer, E::address)},
    {spv::OpConvertUToPtr, G::cast, one(E::address, E::integer)},
    {spv::OpConvertUToAccelerationStructureKHR, G::cast, one(E::scene, E::integers)},
    {newer::OpBitcastExtract, G::other,
     {E::floats, {{R::x, E::shaped_integers}, {R::bit_offset, E::integer}}}, partial, newer::CapabilityBitcastExtract},
    // Arithmetic.
    {spv::OpSNegate, G::arithmetic, one_integer, specializes},
    {spv::OpIAdd, G::arithmetic, two_integers, specializes},
    {spv::OpISub, G::arithmetic, two_integers, specializes},
    {spv::OpIMul, G::arithmetic, two_integers, specializes},
    {spv::OpUDiv, G::arithmetic, two_integers, specializes | partial},
    {spv::OpSDiv, G::arithmetic, two_integers, specializes | partial},
    {spv::OpUMod, G::arithmetic, two_integers, specializes | partial},
    {spv::OpSMod, G::arithmetic, two_integers, specializes | partial},
    {spv::OpSRem, G::arithmetic, two_integers, partial},
    {spv::OpFNegate, G::arithmetic, one_float},
    {spv::OpFAdd, G::arithmetic, two_floats},
    {spv::OpFSub, G::arithmetic, two_floats},
    {spv::OpFMul, G::arithmetic, two_floats},
    {spv::OpFDiv, G::arithmetic, two_floats, partial},
    {spv::OpFMod, G::arithmetic, two_floats, partial},
    {spv::OpVectorTimesScalar, G::arithmetic, two(E::floats, E::result_type, E::result_scalar)},
    {spv::OpMatrixTimesScalar, G::arithmetic, two(E::numbers, E::result_type, E::result_scalar)},
    {spv::OpVectorTimesMatrix, G::linear_algebra, two(E::floats, E::vector, E::matrix, Check::product)},
    {spv::OpMatrixTimesVector, G::linear_algebra, two(E::floats, E::matrix, E::vector, Check::product)},
    {spv::OpMatrixTimesMatrix, G::linear_algebra, two(E::matrix, E::matrix, E::matrix, Check::product)},
    {spv::OpOuterProduct, G::linear_algebra, two(E::matrix, E::vector, E::vector, Check::product)},
    {spv::OpDot, G::linear_algebra, two(E::floating, E::vector, E::first_width, Check::product)},
    {spv::OpTranspose, G::composite, one(E::matrix, E::matrix, Check::product)},
    {spv::OpIAddCarry, G::extended_arithmetic, with_high_part},
    {spv::OpISubBorrow, G::extended_arithmetic, with_high_part},
    {spv::OpUMulExtended, G::extended_arithmetic, with_high_part},
    {spv::OpSMulExtended, G::extended_arithmetic, with_high_part},
    {spv::OpSDot, G::integer_dot, integer_dot, 0, spv::CapabilityDotProduct},
    {spv::OpUDot, G::integer_dot, integer_dot, 0, spv::CapabilityDotProduct},
    {spv::OpSUDot, G::integer_dot, integer_dot, 0, spv::CapabilityDotProduct},
    {spv::OpSDotAccSat, G::integer_dot, accumulating_dot, 0, spv::CapabilityDotProduct},
    {spv::OpUDotAccSat, G::integer_dot, accumulating_dot, 0, spv::CapabilityDotProduct},
    {spv::OpSUDotAccSat, G::integer_dot, accumulating_dot, 0, spv::CapabilityDotProduct},
    {spv::OpExtInst, G::extended, {E::value, {set, instruction, arguments}, Check::extended}, partial},
    // Comparisons and logic.
    {spv::OpIEqual, G::comparison, integer_comparison, specializes},
    {spv::OpINotEqual, G::comparison, integer_comparison, specializes},
    {spv::OpUGreaterThan, G::comparison, integer_comparison, specializes},
    {spv::OpSGreaterThan, G::comparison, integer_comparison, specializes},
    {spv::OpUGreaterThanEqual, G::comparison, integer_comparison, specializes},
    {spv::OpSGreaterThanEqual, G::comparison, integer_comparison, specializes},
    {spv::OpULessThan, G::comparison, integer_comparison, specializes},
    {spv::OpSLessThan, G::comparison, integer_comparison, specializes},
    {spv::OpULessThanEqual, G::comparison, integer_comparison, specializes},
    {spv::OpSLessThanEqual, G::comparison, integer_comparison, specializes},
    {spv::OpFOrdEqual, G::comparison, float_comparison},
    {spv::OpFUnordNotEqual, G::comparison, float_comparison},
    {spv::OpFOrdLessThan, G::comparison, float_comparison},
    {spv::OpFOrdGreaterThan, G::comparison, float_comparison},
    {spv::OpFOrdLessThanEqual, G::comparison, float_comparison},
    {spv::OpFOrdGreaterThanEqual, G::comparison, float_comparison},
    {spv::OpIsNan, G::comparison, one(E::bools, E::shaped_floats)},
    {spv::OpIsInf, G::comparison, one(E::bools, E::shaped_floats)},
    {spv::OpAny, G::logic, one(E::boolean, E::bools)},
    {spv::OpAll, G::logic, one(E::boolean, E::bools)},
    {spv::OpLogicalNot, G::logic, one(E::bools, E::result_type), specializes},
    {spv::OpLogicalEqual, G::logic, two_bools, specializes},
    {spv::OpLogicalNotEqual, G::logic, two_bools, specializes},
    {spv::OpLogicalOr, G::logic, two_bools, specializes},
    {spv::OpLogicalAnd, G::logic, two_bools, specializes},
    {spv::OpSelect, G::logic,
     {E::value, {{R::condition, E::bools}, {R::if_true, E::result_type}, {R::if_false, E::result_type}},
      Check::selection},
     specializes},
    // Bits.
    {spv::OpShiftRightLogical, G::shift, shift, specializes | partial},
    {spv::OpShiftRightArithmetic, G::shift, shift, specializes | partial},
    {spv::OpShiftLeftLogical, G::shift, shift, specializes | partial},
    {spv::OpBitwiseOr, G::bits, two_integers, specializes},
    {spv::OpBitwiseXor, G::bits, two_integers, specializes},
    {spv::OpBitwiseAnd, G::bits, two_integers, specializes},
    {spv::OpNot, G::bits, one_integer, specializes},
    {spv::OpBitReverse, G::bits, one_integer},
    {spv::OpBitCount, G::bits, one(E::integers, E::shaped_integers)},
    {spv::OpBitFieldSExtract, G::bits, bit_field, partial},
    {spv::OpBitFieldUExtract, G::bits, bit_field, partial},
    {spv::OpBitFieldInsert, G::bits,
     {E::integers, {{R::x, E::result_type}, {R::inserted, E::result_type}, {R::bit_offset, E::integer},
      {R::bit_count, E::integer}}},
     partial},
    // Control flow. instruction.hpp says what these mean.
    {spv::OpSelectionMerge, G::control,
     {E::anything, {{R::condition, E::boolean}, {R::then, E::region}, {R::otherwise, E::region},
      {R::control, E::literal}}},
     has_side_effect},
    {spv::OpLoopMerge, G::control,
     {E::anything, {{R::body, E::region}, {R::continuing, E::region}, many(R::control, E::anything)}}, has_side_effect},
    {spv::OpSwitch, G::control,
     {E::anything, {{R::selector, E::integer}, {R::cases, E::region}, {R::control, E::literal},
      many(R::results, E::anything)}},
     has_side_effect},
    {spv::OpLabel, G::control,
     {E::nothing, {{R::body, E::region}, {R::is_default, E::literal}, many(R::labels, E::integer)}}, has_side_effect},
    {spv::OpBranch, G::control,
     {E::nothing, {{R::target, E::region}, {R::exit, E::literal}, many(R::results, E::anything)}}, ends_region},
    {spv::OpBranchConditional, G::control,
     {E::nothing, {{R::condition, E::boolean}, {R::target, E::region}, many(R::results, E::anything)}},
     has_side_effect},
    {own::OpCounterNote, G::control,
     {E::nothing, {{R::value, E::integer}, {R::end, E::first_width}, {R::step, E::first_width},
      {R::comparison, E::literal}}},
     has_side_effect},
    {spv::OpFunctionCall, G::control,
     {E::value, {callee, {R::arguments, E::value, use_both, Presence::repeated}}}, like_a_call},
    {spv::OpReturn, G::control, no_operands, ends_region},
    {spv::OpUnreachable, G::control, no_operands, ends_region},
    {spv::OpTerminateInvocation, G::control, no_operands, ends_region | ends_invocation},
    {spv::OpReturnValue, G::control, {E::nothing, {{R::value, E::value}}}, ends_region},
    {spv::OpKill, G::control, no_operands, has_side_effect | ends_invocation},
    {spv::OpDemoteToHelperInvocation, G::control,
     no_operands, has_side_effect | ends_invocation, spv::CapabilityDemoteToHelperInvocation},
    {spv::OpAbortKHR, G::control,
     {E::nothing, {{R::type, E::type}, {R::value, E::structure}}}, ends_region | ends_invocation, spv::CapabilityAbortKHR},
    // Atomics and barriers.
    {spv::OpAtomicLoad, G::atomic,
     {E::pointee, {pointer(use_read), memory_scope, semantics}, Check::atomic}, reads_memory | orders_memory | varies},
    {spv::OpAtomicStore, G::atomic,
     {E::nothing, {pointer(use_write), memory_scope, semantics, {R::value, E::pointee}}, Check::atomic},
     writes_memory | orders_memory},
    {spv::OpAtomicExchange, G::atomic, atomic(E::numbers), updates},
    {spv::OpAtomicCompareExchange, G::atomic,
     {E::integer, {pointer(use_both), memory_scope, semantics, {R::unequal_semantics, E::integer},
      {R::value, E::pointee}, {R::comparator, E::pointee}}, Check::atomic},
     updates},
    {spv::OpAtomicIIncrement, G::atomic, atomic_step, updates},
    {spv::OpAtomicIDecrement, G::atomic, atomic_step, updates},
    {spv::OpAtomicIAdd, G::atomic, integer_atomic, updates},
    {spv::OpAtomicISub, G::atomic, integer_atomic, updates},
    {spv::OpAtomicSMin, G::atomic, integer_atomic, updates},
    {spv::OpAtomicUMin, G::atomic, integer_atomic, updates},
    {spv::OpAtomicSMax, G::atomic, integer_atomic, updates},
    {spv::OpAtomicUMax, G::atomic, integer_atomic, updates},
    {spv::OpAtomicAnd, G::atomic, integer_atomic, updates},
    {spv::OpAtomicOr, G::atomic, integer_atomic, updates},
    {spv::OpAtomicXor, G::atomic, integer_atomic, updates},
    {spv::OpAtomicFAddEXT, G::atomic, float_atomic, updates},
    {spv::OpAtomicFMinEXT, G::atomic, float_atomic, updates},
    {spv::OpAtomicFMaxEXT, G::atomic, float_atomic, updates},
    {spv::OpMemoryBarrier, G::barrier, {E::nothing, {memory_scope, semantics}}, orders_memory},
    {spv::OpControlBarrier, G::barrier, control_barrier, waits},
    {spv::OpControlBarrierArriveINTEL, G::barrier, control_barrier, waits, spv::CapabilitySplitBarrierINTEL},
    {spv::OpControlBarrierWaitINTEL, G::barrier, control_barrier, waits, spv::CapabilitySplitBarrierINTEL},
    {spv::OpBeginInvocationInterlockEXT, G::other, no_operands, orders_memory | has_side_effect},
    {spv::OpEndInvocationInterlockEXT, G::other, no_operands, orders_memory | has_side_effect},
    // Subgroups.
    {spv::OpGroupNonUniformElect, G::subgroup,
     {E::boolean, {execution_scope}}, by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformAll, G::subgroup,
     across(E::boolean, E::boolean), for_all_lanes, spv::CapabilityGroupNonUniformVote},
    {spv::OpGroupNonUniformAny, G::subgroup,
     across(E::boolean, E::boolean), for_all_lanes, spv::CapabilityGroupNonUniformVote},
    {spv::OpGroupNonUniformAllEqual, G::subgroup,
     across(E::boolean, E::value), for_all_lanes, spv::CapabilityGroupNonUniformVote},
    {spv::OpGroupNonUniformBroadcast, G::subgroup,
     from_lane, for_all_lanes | partial, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBroadcastFirst, G::subgroup,
     across(E::value, E::result_type), for_all_lanes, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBallot, G::subgroup,
     across(E::lanes, E::boolean), for_all_lanes, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformInverseBallot, G::subgroup,
     across(E::boolean, E::lanes), by_lane, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBallotBitExtract, G::subgroup,
     {E::boolean, {execution_scope, {R::value, E::lanes}, {R::lane, E::integer}}},
     convergent | partial, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBallotBitCount, G::subgroup,
     {E::integer, {execution_scope, group_operation, {R::value, E::lanes}}},
     by_lane, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBallotFindLSB, G::subgroup,
     across(E::integer, E::lanes), convergent | partial, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformBallotFindMSB, G::subgroup,
     across(E::integer, E::lanes), convergent | partial, spv::CapabilityGroupNonUniformBallot},
    {spv::OpGroupNonUniformShuffle, G::subgroup, from_lane, by_lane | partial, spv::CapabilityGroupNonUniformShuffle},
    {spv::OpGroupNonUniformShuffleXor, G::subgroup,
     from_lane, by_lane | partial, spv::CapabilityGroupNonUniformShuffle},
    {spv::OpGroupNonUniformShuffleUp, G::subgroup,
     from_lane, by_lane | partial, spv::CapabilityGroupNonUniformShuffleRelative},
    {spv::OpGroupNonUniformShuffleDown, G::subgroup,
     from_lane, by_lane | partial, spv::CapabilityGroupNonUniformShuffleRelative},
    {spv::OpGroupNonUniformQuadBroadcast, G::subgroup,
     from_lane, by_lane | partial, spv::CapabilityGroupNonUniformQuad},
    {spv::OpGroupNonUniformQuadSwap, G::subgroup, from_lane, by_lane | partial, spv::CapabilityGroupNonUniformQuad},
    {spv::OpGroupNonUniformRotateKHR, G::subgroup,
     {E::value, {execution_scope, {R::value, E::result_type}, {R::lane, E::integer}, cluster_size}, Check::cluster},
     by_lane | partial, spv::CapabilityGroupNonUniformRotateKHR},
    {spv::OpGroupNonUniformIAdd, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformIMul, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformSMin, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformUMin, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformSMax, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformUMax, G::subgroup_arithmetic, scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformBitwiseAnd, G::subgroup_arithmetic,
     scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformBitwiseOr, G::subgroup_arithmetic,
     scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformBitwiseXor, G::subgroup_arithmetic,
     scan(E::integers), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformFAdd, G::subgroup_arithmetic, scan(E::floats), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformFMul, G::subgroup_arithmetic, scan(E::floats), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformFMin, G::subgroup_arithmetic, scan(E::floats), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformFMax, G::subgroup_arithmetic, scan(E::floats), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformLogicalAnd, G::subgroup_arithmetic, scan(E::bools), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformLogicalOr, G::subgroup_arithmetic, scan(E::bools), by_lane, spv::CapabilityGroupNonUniform},
    {spv::OpGroupNonUniformLogicalXor, G::subgroup_arithmetic, scan(E::bools), by_lane, spv::CapabilityGroupNonUniform},
    // Operations across invocations from other extensions, which take no scope.
    {spv::OpGroupNonUniformQuadAllKHR, G::other, vote, by_lane, spv::CapabilityQuadControlKHR},
    {spv::OpGroupNonUniformQuadAnyKHR, G::other, vote, by_lane, spv::CapabilityQuadControlKHR},
    {spv::OpSubgroupAllKHR, G::other, vote, for_all_lanes, spv::CapabilitySubgroupVoteKHR},
    {spv::OpSubgroupAnyKHR, G::other, vote, for_all_lanes, spv::CapabilitySubgroupVoteKHR},
    {spv::OpSubgroupAllEqualKHR, G::other, vote, for_all_lanes, spv::CapabilitySubgroupVoteKHR},
    {spv::OpSubgroupBallotKHR, G::other,
     {E::lanes, {{R::value, E::boolean}}}, for_all_lanes, spv::CapabilitySubgroupBallotKHR},
    {spv::OpSubgroupFirstInvocationKHR, G::other,
     {E::numbers, {{R::value, E::result_type}}}, for_all_lanes, spv::CapabilitySubgroupBallotKHR},
    {spv::OpSubgroupReadInvocationKHR, G::other,
     {E::numbers, {{R::value, E::result_type}, {R::lane, E::integer}}},
     for_all_lanes | partial, spv::CapabilitySubgroupBallotKHR},
    // Fragments.
    {spv::OpDPdx, G::derivative, one_float, by_lane},
    {spv::OpDPdy, G::derivative, one_float, by_lane},
    {spv::OpFwidth, G::derivative, one_float, by_lane},
    {spv::OpDPdxFine, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {spv::OpDPdyFine, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {spv::OpFwidthFine, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {spv::OpDPdxCoarse, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {spv::OpDPdyCoarse, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {spv::OpFwidthCoarse, G::derivative, one_float, by_lane, spv::CapabilityDerivativeControl},
    {own::OpInterpolate, G::other,
     {E::floats, {set, instruction, {R::value, E::pointer, use_read}, maybe(R::sample, E::numbers)}},
     reads_memory | varies | emitted_as_extended, spv::CapabilityInterpolationFunction},
    {spv::OpIsHelperInvocationEXT, G::other,
     {E::boolean, {}}, varies | pinned, spv::CapabilityDemoteToHelperInvocation},
    // Images. An implicit level of detail comes from the neighbouring invocations.
    {spv::OpSampledImage, G::image, {E::sampled_image, {{R::image, E::image}, {R::sampler, E::sampler}}}, pinned},
    {spv::OpImage, G::image, {E::image, {{R::image, E::sampled_image}}}},
    {spv::OpImageTexelPointer, G::image,
     {E::pointer, {pointer(use_none), texel_coordinates, {R::sample, E::integer}}}, pinned},
    {spv::OpImageSampleImplicitLod, G::image_access, sample, reads_memory | by_lane},
    {spv::OpImageSampleExplicitLod, G::image_access, sample, reads_memory},
    {spv::OpImageSampleDrefImplicitLod, G::image_access, sample_depth, reads_memory | by_lane},
    {spv::OpImageSampleDrefExplicitLod, G::image_access, sample_depth, reads_memory},
    {spv::OpImageSampleProjImplicitLod, G::image_access, sample, reads_memory | by_lane},
    {spv::OpImageSampleProjExplicitLod, G::image_access, sample, reads_memory},
    {spv::OpImageSampleProjDrefImplicitLod, G::image_access, sample_depth, reads_memory | by_lane},
    {spv::OpImageSampleProjDrefExplicitLod, G::image_access, sample_depth, reads_memory},
    {spv::OpImageGather, G::image_access, gather, reads_memory},
    {spv::OpImageDrefGather, G::image_access, sample_depth, reads_memory},
    {spv::OpImageFetch, G::image_access, fetch, reads_memory},
    {spv::OpImageRead, G::image_access, fetch, reads_memory},
    {spv::OpImageSparseSampleImplicitLod, G::image_access,
     sample, reads_memory | by_lane, spv::CapabilitySparseResidency},
    {spv::OpImageSparseSampleExplicitLod, G::image_access, sample, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageSparseSampleDrefImplicitLod, G::image_access,
     sample_depth, reads_memory | by_lane, spv::CapabilitySparseResidency},
    {spv::OpImageSparseSampleDrefExplicitLod, G::image_access,
     sample_depth, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageSparseGather, G::image_access, gather, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageSparseDrefGather, G::image_access, sample_depth, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageSparseFetch, G::image_access, fetch, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageSparseRead, G::image_access, fetch, reads_memory, spv::CapabilitySparseResidency},
    {spv::OpImageWrite, G::image_access,
     {E::nothing, {{R::image, E::image, use_write}, texel_coordinates, {R::value, E::numbers}, flags, options},
      Check::texel},
     writes_memory},
    {spv::OpImageSparseTexelsResident, G::image, one(E::boolean, E::integer), 0, spv::CapabilitySparseResidency},
    {spv::OpImageQuerySize, G::image, image_query, partial, spv::CapabilityImageQuery},
    {spv::OpImageQueryLevels, G::image, image_query, partial, spv::CapabilityImageQuery},
    {spv::OpImageQuerySamples, G::image, image_query, partial, spv::CapabilityImageQuery},
    {spv::OpImageQuerySizeLod, G::image,
     {E::integers, {{R::image, E::image}, {R::lod, E::integer}}}, partial, spv::CapabilityImageQuery},
    {spv::OpImageQueryLod, G::image,
     {E::floats, {{R::image, E::sampled_image}, coordinates}}, by_lane, spv::CapabilityImageQuery},
    // Cooperative matrices. Each invocation holds a different part of one.
    {spv::OpCooperativeMatrixLengthKHR, G::constant, {E::integer, {{R::type, E::type}}}},
    {spv::OpCooperativeMatrixLoadKHR, G::matrix_access,
     {E::coop_matrix, {pointer(use_read), layout, stride, memory_access}, Check::matrix_memory}, reads_memory | by_lane},
    {spv::OpCooperativeMatrixStoreKHR, G::matrix_access,
     {E::nothing, {pointer(use_write), {R::matrix, E::coop_matrix}, layout, stride, memory_access}, Check::matrix_memory},
     writes_memory | convergent},
    {spv::OpCooperativeMatrixLoadTensorNV, G::matrix_access,
     {E::coop_matrix, {pointer(use_read), {R::matrix, E::result_type}, tensor_layout, memory_access, flags, options}},
     like_a_call, spv::CapabilityCooperativeMatrixTensorAddressingNV},
    {spv::OpCooperativeMatrixStoreTensorNV, G::matrix_access,
     {E::nothing, {pointer(use_write), {R::matrix, E::coop_matrix}, tensor_layout, memory_access, flags, options}},
     writes_memory | convergent, spv::CapabilityCooperativeMatrixTensorAddressingNV},
    {spv::OpCooperativeMatrixMulAddKHR, G::matrix,
     {E::coop_matrix, {{R::x, E::coop_matrix}, {R::y, E::coop_matrix}, {R::addend, E::result_type}, flags},
      Check::matrix_product},
     by_lane},
    {spv::OpCooperativeMatrixConvertNV, G::matrix,
     {E::coop_matrix, {{R::matrix, E::coop_matrix}}}, by_lane, spv::CapabilityCooperativeMatrixConversionsNV},
    {spv::OpCooperativeMatrixTransposeNV, G::matrix,
     {E::coop_matrix, {{R::matrix, E::coop_matrix}}, Check::matrix_transpose},
     by_lane, spv::CapabilityCooperativeMatrixConversionsNV},
    {spv::OpCooperativeMatrixReduceNV, G::matrix,
     {E::coop_matrix, {{R::matrix, E::coop_matrix}, {R::flags, E::literal}, callee}, Check::matrix_reduction},
     like_a_call, spv::CapabilityCooperativeMatrixReductionsNV},
    {spv::OpCooperativeMatrixPerElementOpNV, G::matrix,
     {E::coop_matrix, {{R::matrix, E::result_type}, callee, arguments}},
     like_a_call, spv::CapabilityCooperativeMatrixPerElementOperationsNV},
    {spv::OpCreateTensorLayoutNV, G::tensor_addressing, {E::tensor_layout, {}}},
    {spv::OpTensorLayoutSetDimensionNV, G::tensor_addressing, layout_setter},
    {spv::OpTensorLayoutSetStrideNV, G::tensor_addressing, layout_setter},
    {spv::OpTensorLayoutSliceNV, G::tensor_addressing, layout_setter},
    {spv::OpTensorLayoutSetClampValueNV, G::tensor_addressing, layout_setter},
    {spv::OpTensorLayoutSetBlockSizeNV, G::tensor_addressing, layout_setter},
    {spv::OpCreateTensorViewNV, G::tensor_addressing, {E::tensor_view, {}}},
    {spv::OpTensorViewSetDimensionNV, G::tensor_addressing, view_setter},
    {spv::OpTensorViewSetStrideNV, G::tensor_addressing, view_setter},
    {spv::OpTensorViewSetClipNV, G::tensor_addressing, view_setter},
    // Cooperative vectors.
    {spv::OpCooperativeVectorLoadNV, G::vector_access,
     {E::coop_vector, {array(use_read), offset, memory_access}}, reads_memory},
    {spv::OpCooperativeVectorStoreNV, G::vector_access,
     {E::nothing, {array(use_write), offset, vector, memory_access}}, writes_memory},
    {spv::OpCooperativeVectorMatrixMulNV, G::vector_access, product, reads_memory},
    {spv::OpCooperativeVectorMatrixMulAddNV, G::vector_access, product_with_bias, reads_memory},
    {spv::OpCooperativeVectorOuterProductAccumulateNV, G::vector_access,
     {E::nothing, {array(use_both), offset, {R::rows, E::coop_vector}, {R::columns, E::coop_vector},
      layout, interpretation, stride}, Check::weights},
     reads_memory | writes_memory, spv::CapabilityCooperativeVectorTrainingNV},
    {spv::OpCooperativeVectorReduceSumAccumulateNV, G::vector_access,
     {E::nothing, {array(use_both), offset, vector}},
     reads_memory | writes_memory, spv::CapabilityCooperativeVectorTrainingNV},
    // Tensors.
    {spv::OpTensorReadARM, G::tensor,
     {E::value, {{R::tensor, E::tensor, use_read}, {R::coordinates, E::value}, flags, options}, Check::tensor_data},
     reads_memory},
    {spv::OpTensorWriteARM, G::tensor,
     {E::nothing, {{R::tensor, E::tensor, use_write}, {R::coordinates, E::value}, {R::value, E::value}, flags},
      Check::tensor_data},
     writes_memory},
    {spv::OpTensorQuerySizeARM, G::tensor,
     {E::integer, {{R::tensor, E::tensor}, {R::dimension, E::integer}}, Check::tensor_dimension}},
    // Ray queries.
    {spv::OpRayQueryInitializeKHR, G::ray_query,
     {E::nothing, {changed_query, {R::scene, E::scene}, {R::flags, E::integer}, {R::cull_mask, E::integer},
      {R::origin, E::vec3}, {R::nearest, E::floating}, {R::direction, E::vec3}, {R::farthest, E::floating}}},
     reads_memory | writes_memory},
    {spv::OpRayQueryTerminateKHR, G::ray_query, {E::nothing, {changed_query}}, reads_memory | writes_memory},
    {spv::OpRayQueryConfirmIntersectionKHR, G::ray_query, {E::nothing, {changed_query}}, reads_memory | writes_memory},
    {spv::OpRayQueryGenerateIntersectionKHR, G::ray_query,
     {E::nothing, {changed_query, {R::value, E::floating}}}, reads_memory | writes_memory},
    {spv::OpRayQueryProceedKHR, G::ray_query, {E::boolean, {changed_query}}, reads_memory | writes_memory | varies},
    {spv::OpRayQueryGetRayTMinKHR, G::ray_query, of_ray(E::floating), reads_memory | varies},
    {spv::OpRayQueryGetRayFlagsKHR, G::ray_query, of_ray(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetWorldRayOriginKHR, G::ray_query, of_ray(E::vec3), reads_memory | varies},
    {spv::OpRayQueryGetWorldRayDirectionKHR, G::ray_query, of_ray(E::vec3), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionCandidateAABBOpaqueKHR, G::ray_query, of_ray(E::boolean), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionTypeKHR, G::ray_query, of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionTKHR, G::ray_query, of_hit(E::floating), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionInstanceCustomIndexKHR, G::ray_query, of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionInstanceIdKHR, G::ray_query, of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, G::ray_query,
     of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionGeometryIndexKHR, G::ray_query, of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionPrimitiveIndexKHR, G::ray_query, of_hit(E::integer), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionBarycentricsKHR, G::ray_query, of_hit(E::floats), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionFrontFaceKHR, G::ray_query, of_hit(E::boolean), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionObjectRayDirectionKHR, G::ray_query, of_hit(E::vec3), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionObjectRayOriginKHR, G::ray_query, of_hit(E::vec3), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionObjectToWorldKHR, G::ray_query, of_hit(E::matrix), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionWorldToObjectKHR, G::ray_query, of_hit(E::matrix), reads_memory | varies},
    {spv::OpRayQueryGetIntersectionTriangleVertexPositionsKHR, G::ray_query,
     of_hit(E::value), reads_memory | varies, spv::CapabilityRayQueryPositionFetchKHR},
    // Hints, clocks and debugging.
    {spv::OpAssumeTrueKHR, G::other,
     {E::nothing, {{R::condition, E::boolean}}}, has_side_effect, spv::CapabilityExpectAssumeKHR},
    {spv::OpExpectKHR, G::other, two(E::value, E::result_type, E::result_type), 0, spv::CapabilityExpectAssumeKHR},
    {spv::OpReadClockKHR, G::other,
     {E::integers, {execution_scope}}, has_side_effect | varies, spv::CapabilityShaderClockKHR},
    {own::OpBoundsNote, G::debugging,
     {E::integer, {{R::position, E::result_type}, {R::index, E::integer}, {R::length, E::integer}}}, has_side_effect},
    {own::OpPrint, G::debugging, print, has_side_effect | emitted_as_extended},
    {own::OpFailure, G::debugging, print, has_side_effect | emitted_as_extended},
};
// clang-format on

/// A mistake in the table stops the build here.
consteval std::array<uint16_t, opcode_limit> index_table() {
  std::array<uint16_t, opcode_limit> index{};
  for (size_t i = 1; i < std::size(table); ++i) {
    uint16_t& entry = index[table[i].code];
    if (entry != 0) throw Error("an opcode has two rows");
    entry = static_cast<uint16_t>(i);
    for (uint32_t position = 0; position < table[i].count; ++position) {
      const uint32_t fixed = fixed_position(table[i].rules[position].role);
      if (fixed != no_position && fixed != position) throw Error("a role is not at its fixed position");
    }
  }
  return index;
}

SPVDSL_INLINE constexpr std::array<uint16_t, opcode_limit> row_of_opcode = index_table();

}  // namespace operations

SPVDSL_INLINE List<Operation> all_operations() { return {operations::table + 1, std::size(operations::table) - 1}; }

SPVDSL_INLINE OperandList extended_operands(GLSLstd450 instruction) {
  using namespace operations;
  // clang-format off
  switch (instruction) {
    case GLSLstd450SAbs: case GLSLstd450SSign: case GLSLstd450FindILsb: case GLSLstd450FindSMsb: case GLSLstd450FindUMsb:
      return one_integer;
    case GLSLstd450UMin: case GLSLstd450SMin: case GLSLstd450UMax: case GLSLstd450SMax: return two_integers;
    case GLSLstd450UClamp: case GLSLstd450SClamp: return three(E::integers, E::result_width, E::result_width);
    case GLSLstd450Atan2: case GLSLstd450Pow: case GLSLstd450FMin: case GLSLstd450FMax: case GLSLstd450NMin:
    case GLSLstd450NMax: case GLSLstd450Step: case GLSLstd450Cross: case GLSLstd450Reflect: return two_floats;
    case GLSLstd450FClamp: case GLSLstd450NClamp: case GLSLstd450FMix: case GLSLstd450SmoothStep: case GLSLstd450Fma:
    case GLSLstd450FaceForward: return three(E::floats, E::result_type, E::result_type);
    case GLSLstd450Refract: return three(E::floats, E::result_type, E::result_scalar);
    case GLSLstd450Ldexp: return two(E::floats, E::result_type, E::shaped_integers);
    case GLSLstd450ModfStruct: case GLSLstd450FrexpStruct: return one(E::structure, E::floats);
    case GLSLstd450Determinant: return one(E::floating, E::matrix);
    case GLSLstd450MatrixInverse: return one(E::matrix, E::result_type);
    case GLSLstd450Length: return one(E::floating, E::floats);
    case GLSLstd450Distance: return two(E::floating, E::floats, E::first_width);
    case GLSLstd450PackSnorm4x8: case GLSLstd450PackUnorm4x8: case GLSLstd450PackSnorm2x16: case GLSLstd450PackUnorm2x16:
    case GLSLstd450PackHalf2x16: return one(E::integer, E::floats);
    case GLSLstd450UnpackSnorm4x8: case GLSLstd450UnpackUnorm4x8: case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16: case GLSLstd450UnpackHalf2x16: return one(E::floats, E::integer);
    case GLSLstd450PackDouble2x32: return one(E::floating, E::integers);
    case GLSLstd450UnpackDouble2x32: return one(E::integers, E::floating);
    default: return one_float;
  }
  // clang-format on
}

SPVDSL_INLINE std::string_view opcode_name(spv::Op op) {
  if (op == own::OpBoundsNote) return "OpBoundsNote";
  if (op == own::OpPrint) return "OpPrint";
  if (op == own::OpFailure) return "OpFailure";
  if (op == own::OpCounterNote) return "OpCounterNote";
  if (op == own::OpInterpolate) return "OpInterpolate";
  return op == newer::OpBitcastExtract ? "OpBitcastExtract" : spv::OpToString(op);
}

}  // namespace spvdsl::detail::ir
