// A call with a Var<glm::vec3> finds glm's functions too, and those for scalars take any type. These overloads are more
// specialised than glm's, so such a call comes to the DSL.
#pragma once

#include <glm/glm.hpp>

#include "spvdsl/dsl/math.hpp"

namespace spvdsl {

#define SPVDSL_GLM_TEMPLATE template <glm::length_t N, class T, glm::qualifier Q>
#define SPVDSL_GLM_VAR const Var<glm::vec<N, T, Q>>&
#define SPVDSL_OWN(x) static_cast<const Vec<T, N>&>(x)

#define SPVDSL_GLM_1(name) \
  SPVDSL_GLM_TEMPLATE auto name(SPVDSL_GLM_VAR x, SPVDSL_AT) { return name(SPVDSL_OWN(x), at); }
#define SPVDSL_GLM_2(name)                                                       \
  SPVDSL_GLM_TEMPLATE auto name(SPVDSL_GLM_VAR a, SPVDSL_GLM_VAR b, SPVDSL_AT) { \
    return name(SPVDSL_OWN(a), SPVDSL_OWN(b), at);                               \
  }
#define SPVDSL_GLM_3(name)                                                                         \
  SPVDSL_GLM_TEMPLATE auto name(SPVDSL_GLM_VAR a, SPVDSL_GLM_VAR b, SPVDSL_GLM_VAR c, SPVDSL_AT) { \
    return name(SPVDSL_OWN(a), SPVDSL_OWN(b), SPVDSL_OWN(c), at);                                  \
  }
SPVDSL_GLM_1(radians)
SPVDSL_GLM_1(degrees)
SPVDSL_GLM_1(abs)
SPVDSL_GLM_1(sign)
SPVDSL_GLM_1(fract)
SPVDSL_GLM_1(inversesqrt)
SPVDSL_GLM_1(log2)
SPVDSL_GLM_1(length)
SPVDSL_GLM_1(normalize)
SPVDSL_GLM_2(atan)
SPVDSL_GLM_2(mod)
SPVDSL_GLM_2(step)
SPVDSL_GLM_2(distance)
SPVDSL_GLM_2(reflect)
SPVDSL_GLM_3(fma)
SPVDSL_GLM_3(smoothstep)
SPVDSL_GLM_3(faceforward)

SPVDSL_GLM_TEMPLATE auto dot(SPVDSL_GLM_VAR a, SPVDSL_GLM_VAR b, SPVDSL_AT) { return dot(SPVDSL_OWN(a), {b, at}); }

template <glm::length_t N, class T, glm::qualifier Q, class Weight>
auto mix(SPVDSL_GLM_VAR a, SPVDSL_GLM_VAR b, const Weight& weight, SPVDSL_AT) {
  return spvdsl::mix(SPVDSL_OWN(a), SPVDSL_OWN(b), weight, at);
}
/// Between two constants, by a traced weight.
template <glm::length_t N, class T, glm::qualifier Q, class Weight>
auto mix(const glm::vec<N, T, Q>& a, const glm::vec<N, T, Q>& b, const Var<Weight>& weight, SPVDSL_AT) {
  return spvdsl::mix(Vec<T, N>(a, at), b, weight, at);
}

#undef SPVDSL_GLM_3
#undef SPVDSL_GLM_2
#undef SPVDSL_GLM_1
#undef SPVDSL_OWN
#undef SPVDSL_GLM_VAR
#undef SPVDSL_GLM_TEMPLATE

namespace detail::dsl {

template <class A, class B>
concept TwoMatrices =
    (Traced<A> || Traced<B>) && kind_of<HeldBy<A>> == TypeKind::matrix && kind_of<HeldBy<B>> == TypeKind::matrix;

// A function for both sides would give two different results.
template <class A, class B>
  requires TwoMatrices<A, B>
Var<HeldBy<A>> operator/(const A& a, const B& /*b*/) {
  static_assert(sizeof(A*) == 0,
                "spvdsl: for matrices, glm's a / b is a * inverse(b) and GLSL's is matrix_comp_mult(a, 1 / b); write "
                "the one that you mean");
  return a;
}
template <class A, class B>
  requires TwoMatrices<A, B> && Traced<A>
void operator/=(A& a, const B& b) {
  a = a / b;
}

}  // namespace detail::dsl

}  // namespace spvdsl
