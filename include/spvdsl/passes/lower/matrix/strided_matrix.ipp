#include "spvdsl/passes/lower/matrix/strided_matrix.hpp"

#include <algorithm>
#include <bit>

namespace spvdsl::detail::passes {

SPVDSL_INLINE MatrixRuns::MatrixRuns(const StridedMatrix& matrix, uint32_t wanted, Expr line, Expr position)
    : matrix_(matrix) {
  const uint32_t size = bytes_of(line.module()[matrix.scalar]);
  const uint32_t piece = matrix.memory.piece_bytes();
  const auto known_stride = static_cast<uint32_t>(matrix.stride.known().value_or(0));
  bytes_ = power_of_two_in(matrix.memory.alignment(), (wanted * size) | (matrix.line_length * size) | known_stride);
  is_whole_ = size <= piece && piece <= (std::min)(bytes_, 4U);
  length_ = is_whole_ ? bytes_ / size : 1;
  stride_ = is_whole_ ? matrix.stride >> std::countr_zero(bytes_) : matrix.stride;
  first_ = is_whole_ ? matrix.memory.runs_before(bytes_) : line.like(0);
  first_ = place_of(line, position);
}

SPVDSL_INLINE Expr MatrixRuns::place_of(Expr lines, Expr positions) const {
  const Expr start = lines * stride_;
  const Expr along = is_whole_ ? positions / length_ : positions * bytes_of(lines.module()[matrix_.scalar]);
  return first_ + (start + along).to(first_.type_id());
}

/// Appends the elements that a piece of memory holds. Those that are widened never take their own narrow type, which
/// costs a driver more and which the device may lack.
inline void unpack_piece(Expr piece, TypeId scalar, TypeId as, Elements& elements) {
  ir::Module& module = piece.module();
  const ir::Type type = module[scalar];
  const unsigned bits = type.bits, piece_bits = piece.type().bits;
  if (piece_bits == bits) return elements.push_back(piece.as(scalar).to(as));
  const Expr word = piece.as(unsigned_like(piece)).to(ir::uint_type);
  if (type.of_floats() && type.format == FloatFormat::float16 && as == ir::float_type) {
    const Expr pair = piece.with(piece.builder().compute(
        spv::OpExtInst, module.vector(as, 2), {ir::glsl_std_450, ir::literal(GLSLstd450UnpackHalf2x16), word.id()}));
    return elements.append({pair[0U], pair[1U]});
  }
  for (unsigned low = 0; low < piece_bits; low += bits) {
    if (type.of_integers()) {
      const Expr at_top = (word << (32 - bits - low)).as(module.integer(32, type.is_signed));
      elements.push_back((at_top >> (32 - bits)).to(as));
    } else if (type.format == FloatFormat::bfloat16 && as == ir::float_type) {
      elements.push_back((low == 0 ? word << 16 : word & 0xffff0000U).as(as));
    } else {
      elements.push_back((word >> low).to(module.integer(bits, false)).as(scalar).to(as));
    }
  }
}

SPVDSL_INLINE Elements MatrixRuns::load(Expr lines, Expr positions, TypeId as) const {
  const Expr place = place_of(lines, positions);
  if (!is_whole_) return {matrix_.memory.load(matrix_.scalar, place).to(as)};
  Elements elements;
  for (const Expr piece : matrix_.memory.load_run(place, bytes_)) unpack_piece(piece, matrix_.scalar, as, elements);
  return elements;
}

SPVDSL_INLINE void MatrixRuns::store(Expr lines, Expr positions, ir::List<Expr> elements) const {
  const Expr place = place_of(lines, positions);
  if (!is_whole_) return matrix_.memory.store(elements[0], place);
  const unsigned bits = elements[0].type().bits, piece_bits = 8 * matrix_.memory.piece_bytes();
  if (bits == piece_bits) return matrix_.memory.store_run(place, elements);
  Elements pieces;
  for (uint32_t first = 0; first < length_; first += piece_bits / bits) {
    Expr word = lines.like(0);
    for (uint32_t i = 0; i < piece_bits / bits; ++i) {
      const Expr element = elements[first + i];
      const Expr shifted = element.as(unsigned_like(element)).to(ir::uint_type) << (i * bits);
      word = shifted | word;
    }
    pieces.push_back(word.to(lines.module().integer(piece_bits, false)));
  }
  matrix_.memory.store_run(place, pieces);
}

/// An invocation's runs of a matrix in memory.
class OwnRuns {
 public:
  OwnRuns(const Team& team, const StridedMatrix& matrix, const Share& share)
      : lines(matrix.by_rows ? share.rows : share.columns),
        along(matrix.by_rows ? share.columns : share.rows),
        runs(matrix, along.axis.run, lines.origin(), along.origin()),
        team_(team),
        share_(share),
        by_rows_(matrix.by_rows) {}

  const Side &lines, &along;
  const MatrixRuns runs;

  /// Calls `body` with the slot of each run's line, and the slot where it starts in that line.
  template <class Body>
  void each(Body&& body) const {
    const Unroll how = team_.unrolling(share_);
    team_.each(lines.axis.slots(), how, [&](Expr line) {
      team_.each(along.axis.slots() / runs.length(), how, [&](Expr run) { body(line, run * runs.length()); });
    });
  }
  Expr slot(Expr line, Expr at) const { return share_[by_rows_ ? Cell{line, at} : Cell{at, line}]; }

 private:
  const Team& team_;
  const Share& share_;
  bool by_rows_;
};

SPVDSL_INLINE Share load_share(const Team& team, const StridedMatrix& matrix, uint32_t height, uint32_t width) {
  const Share share = team.new_share(matrix.scalar, height, width);
  const OwnRuns own(team, matrix, share);
  own.each([&](Expr line, Expr first) {
    const Expr lines = own.lines.step(line);
    const Elements run = own.runs.load(lines, own.along.step(first), matrix.scalar);
    for (uint32_t i = 0; i < run.size(); ++i) own.slot(line, first + i).store(run[i]);
  });
  return share;
}

SPVDSL_INLINE bool store_share_in_runs(const Team& team, const StridedMatrix& matrix, const Share& share) {
  const OwnRuns own(team, matrix, share);
  if (!own.runs.is_whole()) return false;
  own.each([&](Expr line, Expr first) {
    when(matrix.by_rows ? own.lines.has(line) : own.along.has(first), [&] {
      Elements run;
      for (uint32_t i = 0; i < own.runs.length(); ++i) run.push_back(own.slot(line, first + i).load());
      const Expr lines = own.lines.step(line);
      own.runs.store(lines, own.along.step(first), run);
    });
  });
  return true;
}

}  // namespace spvdsl::detail::passes
