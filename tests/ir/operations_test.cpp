// The table of operations, and the verifier's use of it.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"
#include "spvdsl/ir/text/parse.hpp"

using namespace spvdsl::detail::ir;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Parses one line, in a function that has a value of each type to offer it.
Module parse_line(const std::string& line) {
  return parse(R"(
    struct $Words "Words", block 1 {
      uint "first", offset 0
      runtime_array<uint, stride 4> "rest", offset 4
    }
    struct $Pair "Pair" {
      uint "low"
      uint "high"
    }
    global %buffer: pointer<$Words, StorageBuffer> = Variable
    global %shared: pointer<uint, Workgroup> = Variable
    global %shared_float: pointer<float, Workgroup> = Variable
    global %private: pointer<uint, Private> = Variable
    function @main "main" (): void {
      %b: bool = Undef
      %u: uint = Undef
      %i: int = Undef
      %long: uint64_t = Undef
      %f: float = Undef
      %b3: vector<bool, 3> = Undef
      %i2: vector<int, 2> = Undef
      %f2: vector<float, 2> = Undef
      %f3: vector<float, 3> = Undef
      %f4: vector<float, 4> = Undef
      %m: matrix<vector<float, 3>, 2> = Undef
      %pair: $Pair = Undef
      %words: pointer<runtime_array<uint, stride 4>, StorageBuffer> = AccessChain %buffer, 1u
      %image: TypeImage<float, #1, #0, #0, #0, #2, #0> = Undef
      %A: TypeCooperativeMatrixKHR<float, 3u, 8u, 16u, 0u> = Undef
      %B: TypeCooperativeMatrixKHR<float, 3u, 16u, 8u, 1u> = Undef
      %narrow_B: TypeCooperativeMatrixKHR<float, 3u, 8u, 8u, 1u> = Undef
      %C: TypeCooperativeMatrixKHR<float, 3u, 8u, 8u, 2u> = Undef
      %layout: TypeTensorLayoutNV<1u, 0u> = CreateTensorLayoutNV
      %tensor: TypeTensorARM<float, 1u> = Undef
      %where: array<uint, 1> = Undef
      %query: pointer<TypeRayQueryKHR<>, Function> = Variable
  )" + line + "\n}");
}

}  // namespace

TEST_CASE("the verifier takes an instruction, and refuses it after one change") {
  // The part of the first text between bars is replaced by the second.
  const auto [text, change, message] = GENERATE(table<std::string, std::string, std::string>({
      // Arithmetic.
      {"%r: uint = |IAdd| %u, %u", "FAdd", "the result of OpFAdd must be made of floats, not uint"},
      {"%r: float = |FAdd| %f, %f", "IAdd", "the result of OpIAdd must be made of integers, not float"},
      {"%r: uint = IAdd %u, |%i|", "%long", "operand 2 of OpIAdd must be of the result's type, in either sign"},
      {"%r: vector<float, 2> = FMul %f2, |%f2|", "%f", "operand 2 of OpFMul must be of the result's type, not float"},
      {"%r: uint = IAdd %u|, %u|", "", "OpIAdd cannot have 1 operands"},
      {"%r: uint = IAdd %u, %u||", ", %u", "OpIAdd cannot have 3 operands"},
      {"%r: uint = IAdd %u, |1u|", "#1", "operand 2 of OpIAdd must be a value"},
      {"|%r: uint = |IAdd %u, %u", "", "OpIAdd lacks the type of its result"},
      {"%r: vector<float, 2> = VectorTimesScalar %f2, |%f|", "%u", "must be the result's scalar"},
      {"%r: vector<float, 3> = MatrixTimesVector %m, |%f2|", "%f3", "rows and columns that agree"},
      {"%r: vector<float, |2|> = VectorTimesMatrix %f3, %m", "3", "rows and columns that agree"},
      {"%r: matrix<vector<float, 3>, 2> = OuterProduct |%f3, %f2|", "%f2, %f3", "rows and columns that agree"},
      {"%r: matrix<vector<float, |2|>, 3> = Transpose %m", "3", "rows and columns that agree"},
      {"%r: float = Dot %f2, |%f2|", "%f3", "operand 2 of OpDot must be of the first one's type"},
      {"%r: $Pair = IAddCarry |%u, %u|", "%long, %long", "must give two values of its operands' type"},
      {"%r: int = SDot |%i2, %i2|", "%f2, %f2", "operand 1 of OpSDot must be made of integers"},
      // Comparisons, logic and bits.
      {"%r: bool = |FOrdLessThan| %f, %f", "ULessThan", "must be integers in the result's shape, not float"},
      {"%r: |vector<bool, 2>| = IEqual %i2, %i2", "bool", "must be integers in the result's shape, not ivec2"},
      {"%r: bool = ULessThan %u, |%i|", "%long", "must be of the first one's type"},
      {"%r: bool = LogicalAnd %b, |%b|", "%u", "operand 2 of OpLogicalAnd"},
      {"%r: vector<float, 2> = Select |%b|, %f2, %f2", "%b3", "one for each component"},
      {"%r: uint = Select %b, %u, |%u|", "%i", "operand 3 of OpSelect"},
      {"%r: uint = ShiftLeftLogical %u, |%long|", "%f", "operand 2 of OpShiftLeftLogical"},
      {"%r: uint = BitFieldUExtract %u, %i, |%i|", "%i2", "operand 3 of OpBitFieldUExtract must be an integer"},
      // Conversions and casts.
      {"%r: float = ConvertUToF |%u|", "%f", "must be integers in the result's shape"},
      {"%r: uint = UConvert |%long|", "%i", "must change the width"},
      {"%r: uint64_t = Bitcast |%f2|", "%f3", "cannot change the number of bits"},
      {"%r: uint = CopyObject |%u|", "%i", "cannot change the type"},
      // Composites.
      {"%r: vector<float, 3> = CompositeConstruct %f2|, %f|", "", "each part of its result"},
      {"%r: $Pair = CompositeConstruct %u, |%u|", "%i", "each part of its result"},
      {"%r: float = CompositeExtract %f2, |#1|", "#2", "the part that it names"},
      {"%r: $Pair = CompositeInsert |%u|, %pair, #1", "%f", "the part that it names"},
      {"%r: vector<float, 2> = VectorShuffle %f2, %f3, #0, |#4|", "#5", "must pick a component"},
      // GLSL.std.450.
      {"%r: float = ExtInst import \"\", |#37|, %f, %f", "#38", "the result of OpExtInst must be made of integers"},
      {"%r: float = ExtInst import \"\", #50, %f, %f|, %f|", "", "OpExtInst cannot have 4 operands"},
      // Memory, atomics and barriers.
      {"%r: |uint| = Load %shared", "int", "the result of OpLoad must be of the type pointed to"},
      {"%r: uint = Load |%shared|", "%u", "operand 1 of OpLoad must be a pointer"},
      {"||Store %shared, %u", "%r: uint = ", "OpStore has no result"},
      {"%r: pointer<uint, Function> = Variable |%u|", "%f", "initial value"},
      {"%r: pointer<uint, StorageBuffer> = AccessChain %buffer, |0u|", "%u", "a part of the whole"},
      {"%r: pointer<uint, |StorageBuffer|> = AccessChain %words, %u", "Private", "a part of the whole"},
      {"%r: uint = ArrayLength %buffer, |#1|", "#0", "a runtime array"},
      {"%r: uint = AtomicIAdd |%shared|, 1u, 0u, %u", "%private", "in a buffer, an image or shared memory"},
      {"%r: float = |AtomicFAddEXT| %shared_float, 1u, 0u, %f", "AtomicIAdd", "must be an integer, not float"},
      {"%r: |uint = AtomicCompareExchange %shared, 1u, 0u, 0u, %u, %u|",
       "float = AtomicCompareExchange %shared_float, 1u, 0u, 0u, %f, %f", "must be an integer, not float"},
      {"ControlBarrier 2u, |2u|, 0u", "%f", "operand 2 of OpControlBarrier must be a scope"},
      // Across invocations.
      {"%r: uint = GroupNonUniformShuffle 3u, %u, |%u|", "%f", "operand 3 of OpGroupNonUniformShuffle"},
      {"%r: float = |GroupNonUniformFAdd| 3u, #0, %f", "GroupNonUniformIAdd", "must be made of integers"},
      {"%r: float = GroupNonUniformFAdd 3u, #3, %f, |4u|", "3u", "a cluster size must be a power of 2"},
      {"%r: |float = DPdx %f|", "uint = DPdx %u", "must be made of floats"},
      // Images, tensors and ray queries.
      {"%r: vector<float, 4> = ImageRead |%image|, %i2", "%u", "must be an image, not uint"},
      {"%r: vector<|float|, 4> = ImageRead %image, %i2", "int", "texels of its image's scalar type"},
      {"ImageWrite %image, %i2, %f4, #64|, %i|", "", "an operand for each bit of its mask"},
      {"%r: |float| = TensorReadARM %tensor, %where", "int", "the tensor's element"},
      {"%r: uint = TensorQuerySizeARM %tensor, |0u|", "1u", "has no dimension 1"},
      {"%r: bool = RayQueryProceedKHR |%query|", "%private", "must be a pointer to a ray query"},
      // Cooperative types.
      {"%r: TypeCooperativeMatrixKHR<float, 3u, 8u, 8u, 2u> = CooperativeMatrixMulAddKHR %A, |%B|, %C", "%narrow_B",
       "do not agree"},
      {"%r: TypeCooperativeMatrixKHR<float, 3u, 8u, 8u, 2u> = CooperativeMatrixMulAddKHR |%A|, %B, %C", "%C",
       "an A matrix is needed"},
      {"CooperativeMatrixStoreKHR %shared, |%C|, 0u, 8u, writes 0", "%f4", "must be a cooperative matrix"},
      {"%r: coop_vector<float, 8> = CooperativeVectorLoadNV |%words|, %u, reads 0", "%shared", "a pointer to an array"},
      {"%r: TypeTensorLayoutNV<1u, 0u> = TensorLayoutSetDimensionNV %layout, |%u|", "%f", "must be an integer"},
      // Control flow, and the IR's own opcodes.
      {"If |%b|, ^then, ^else, #0", "%u", "must be a bool, not uint"},
      {"If %b, ^then, |^else|, #0", "%u", "must be a region"},
      {"%r: uint = BoundsNote %u, %u, |%u|", "%f", "operand 3 of OpBoundsNote"},
      {"%r: void = Failure import \"NonSemantic.DebugPrintf\", #1, |string \"x\"|", "%u", "must be a string"},
      {"%r: float = |FMod| %f, %f", "FRem", "has no row in the table"},
  }));
  const size_t first = text.find('|');
  const size_t last = text.rfind('|');
  const auto with = [&](const std::string& part) { return text.substr(0, first) + part + text.substr(last + 1); };
  CAPTURE(text, change);
  CHECK_NOTHROW(parse_line(with(text.substr(first + 1, last - first - 1))));
  CHECK_THROWS_WITH(parse_line(with(change)), ContainsSubstring(message));
}

TEST_CASE("only what has no effect and a defined result may run without its branch") {
  const auto [line, harmless] = GENERATE(table<std::string, bool>({
      {"%r: uint = IMul %u, %u", true},
      {"%r: uint = UDiv %u, %u", false},
      {"%r: uint = ShiftLeftLogical %u, 31u", true},
      {"%r: uint = ShiftLeftLogical %u, 32u", false},
      {"%r: uint = ShiftLeftLogical %u, %u", false},
      {"%r: int = ConvertFToS %f", false},
      {"%r: float = VectorExtractDynamic %f2, %u", false},
      {"%r: uint = Load %private", true},
      {"%p: pointer<uint, StorageBuffer> = AccessChain %words, %u\n%r: uint = Load %p", false},
      {"%r: bool = GroupNonUniformAny 3u, %b", false},
      {"Store %private, %u", false},
  }));
  CAPTURE(line);
  const Module module = parse_line(line);
  CHECK(is_harmless(module, module[module[module.header.entry].body].last) == harmless);
}

TEST_CASE("an instruction from a SPIR-V intrinsic is not judged, and is taken to have every effect") {
  Module module;
  const Value sum = module.add(spv::OpFAdd, uint_type, {module.u32(1)});
  CHECK(fault_in_types(module, sum) != "");
  CHECK(operation_of(module, sum).is_pure());
  module.edit(sum).marks = mark_opaque;
  CHECK(fault_in_types(module, sum) == "");
  for (const Trait trait : {reads_memory, writes_memory, has_side_effect, convergent}) {
    CHECK(operation_of(module, sum).has(trait));
  }
}

TEST_CASE("every row agrees with SPIR-V's grammar on whether there is a result") {
  size_t compared = 0;
  for (const Operation& row : all_operations()) {
    if (row.group == Group::control || std::string_view(spv::OpToString(row.op())) == "Unknown") continue;
    bool has_result = false, has_type = false;
    spv::HasResultAndType(row.op(), &has_result, &has_type);
    CAPTURE(opcode_name(row.op()));
    CHECK(has_type == (row.result != Expect::nothing));
    ++compared;
  }
  CHECK(compared > 250);
}

TEST_CASE("every row's effects agree with what it does to its operands") {
  for (const Operation& row : all_operations()) {
    CAPTURE(opcode_name(row.op()));
    unsigned uses = use_none;
    for (const OperandRule& rule : row.operands()) uses |= rule.use;
    if ((uses & use_read) != 0) CHECK(row.has(reads_memory));
    if ((uses & use_write) != 0) CHECK(row.has(writes_memory));
    // Dead-code removal would drop an instruction that had neither a result nor an effect.
    if (row.result == Expect::nothing) CHECK(row.has(any_effect));
    if (row.has(specializes)) CHECK(row.is_pure());
  }
}
