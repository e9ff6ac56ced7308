#include <cmath>

#include "spvdsl/ir/fold/fold.hpp"

namespace spvdsl::detail::ir::linear {

template <class Component>
Reals generate(size_t count, Component component) {
  Reals result;
  for (size_t i = 0; i < count; ++i) result.push_back(component(i));
  return result;
}

/// Vectors are matrices of one row or one column.
inline Reals product(const Reals& a, const Reals& b, size_t rows) {
  const size_t depth = a.size() / rows;
  return generate(rows * (b.size() / depth), [&](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < depth; ++k) sum += a[(k * rows) + (i % rows)] * b[(i / rows * depth) + k];
    return sum;
  });
}

inline double dot(const Reals& a, const Reals& b) { return product(a, b, 1)[0]; }

inline Reals combination(double a, const Reals& x, double b, const Reals& y) {
  return generate(x.size(), [&](size_t i) { return (a * x[i]) + (b * y[i]); });
}

inline Reals scaled(double factor, const Reals& x) {
  return generate(x.size(), [&](size_t i) { return factor * x[i]; });
}

inline double determinant(const Reals& m, size_t side);

inline double cofactor(const Reals& m, size_t side, size_t row, size_t column) {
  Reals rest;
  for (size_t i = 0; i < m.size(); ++i) {
    if (i % side != row && i / side != column) rest.push_back(m[i]);
  }
  return ((row + column) % 2 == 0 ? 1 : -1) * determinant(rest, side - 1);
}

inline double determinant(const Reals& m, size_t side) {
  double sum = side == 0 ? 1 : 0;
  for (size_t row = 0; row < side; ++row) sum += m[row] * cofactor(m, side, row, 0);
  return sum;
}

inline Reals refract(const Reals& incident, const Reals& normal, double eta) {
  const double cosine = dot(normal, incident);
  const double k = 1 - (eta * eta * (1 - (cosine * cosine)));
  if (k < 0) return generate(incident.size(), [](size_t) { return 0.0; });
  return combination(eta, incident, -((eta * cosine) + std::sqrt(k)), normal);
}

template <class Encode>
Reals pack(const Reals& lanes, Encode encode) {
  const size_t width = 32 / lanes.size();
  uint64_t word = 0;
  for (size_t i = 0; i < lanes.size(); ++i) word |= (encode(lanes[i]) & ((1U << width) - 1)) << (width * i);
  return {static_cast<double>(word)};
}

inline Reals pack_normalized(const Reals& lanes, double least, double scale) {
  return pack(lanes, [&](double x) {
    const double scaled = std::fmin(std::fmax(x, least), 1) * scale;
    return static_cast<uint64_t>(static_cast<int64_t>(scaled - std::remainder(scaled, 1.0)));
  });
}

template <class Lane, class Decode>
Reals unpack(double word, Decode decode) {
  return generate(4 / sizeof(Lane), [&](size_t i) {
    return decode(static_cast<Lane>(static_cast<uint32_t>(word) >> (8 * sizeof(Lane) * i)));
  });
}

template <class Lane>
Reals unpack_normalized(double word, double scale) {
  return unpack<Lane>(word, [&](Lane lane) { return std::fmax(lane / scale, -1); });
}

}  // namespace spvdsl::detail::ir::linear

namespace spvdsl::detail::ir {

SPVDSL_INLINE Reals fold_linear(spv::Op op, List<Reals> arguments, size_t rows) {
  const Reals& x = arguments[0];
  switch (op) {
    case spv::OpDot:
    case spv::OpVectorTimesMatrix: return linear::product(x, arguments[1], 1);
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
    case spv::OpOuterProduct: return linear::product(x, arguments[1], rows);
    case spv::OpTranspose: {
      const size_t columns = x.size() / rows;
      return linear::generate(x.size(), [&](size_t i) { return x[(i % columns * rows) + (i / columns)]; });
    }
    case spv::OpAny: return {linear::dot(x, x)};
    case spv::OpAll: return {linear::dot(x, x) == static_cast<double>(x.size()) ? 1.0 : 0.0};
    default: return {};
  }
}

SPVDSL_INLINE Reals fold_linear(GLSLstd450 op, List<Reals> arguments, size_t rows) {
  using namespace linear;
  const Reals& x = arguments[0];
  const Reals& y = arguments[arguments.size() > 1 ? 1 : 0];
  switch (op) {
    case GLSLstd450Length: return {std::sqrt(dot(x, x))};
    case GLSLstd450Distance: return fold_linear(GLSLstd450Length, {combination(1, x, -1, y)}, rows);
    case GLSLstd450Normalize: return scaled(1 / std::sqrt(dot(x, x)), x);
    case GLSLstd450Cross:
      return generate(3,
                      [&](size_t i) { return (x[(i + 1) % 3] * y[(i + 2) % 3]) - (y[(i + 1) % 3] * x[(i + 2) % 3]); });
    case GLSLstd450FaceForward: return scaled(dot(arguments[2], y) < 0 ? 1 : -1, x);
    case GLSLstd450Reflect: return combination(1, x, -2 * dot(y, x), y);
    case GLSLstd450Refract: return refract(x, y, arguments[2][0]);
    case GLSLstd450Determinant: return {determinant(x, rows)};
    case GLSLstd450MatrixInverse:
      return generate(x.size(), [&](size_t i) { return cofactor(x, rows, i / rows, i % rows) / determinant(x, rows); });
    case GLSLstd450PackUnorm4x8: return pack_normalized(x, 0, 255);
    case GLSLstd450PackSnorm4x8: return pack_normalized(x, -1, 127);
    case GLSLstd450PackUnorm2x16: return pack_normalized(x, 0, 65535);
    case GLSLstd450PackSnorm2x16: return pack_normalized(x, -1, 32767);
    case GLSLstd450PackHalf2x16: return pack(x, [](double lane) { return encode_float(FloatFormat::float16, lane); });
    case GLSLstd450UnpackUnorm4x8: return unpack_normalized<uint8_t>(x[0], 255);
    case GLSLstd450UnpackSnorm4x8: return unpack_normalized<int8_t>(x[0], 127);
    case GLSLstd450UnpackUnorm2x16: return unpack_normalized<uint16_t>(x[0], 65535);
    case GLSLstd450UnpackSnorm2x16: return unpack_normalized<int16_t>(x[0], 32767);
    case GLSLstd450UnpackHalf2x16:
      return unpack<uint16_t>(x[0], [](uint16_t lane) { return decode_float(FloatFormat::float16, lane); });
    default: return {};
  }
}

}  // namespace spvdsl::detail::ir
