// The types and macros that SPVDSL_STRUCT expands to.
#pragma once

#include <cstddef>

#include "spvdsl/dsl/internal/each_member.hpp"
#include "spvdsl/dsl/var.hpp"

namespace spvdsl::detail::dsl {

/// A C array member is traced as a std::array.
template <class T>
struct TracedMember {
  using Type = std::remove_const_t<T>;
};
template <class T, size_t N>
struct TracedMember<T[N]> {
  using Type = std::array<typename TracedMember<T>::Type, N>;
};

template <class Unused, class... Members>
using MemberTypes = TypeList<Members...>;

template <size_t N>
constexpr bool offsets_ascend(const MemberInfo (&members)[N]) {
  for (size_t i = 1; i < N; ++i) {
    if (members[i].offset <= members[i - 1].offset) return false;
  }
  return true;
}

}  // namespace spvdsl::detail::dsl

#define SPVDSL_MEMBER_TYPE(Struct, name) ::spvdsl::detail::dsl::TracedMember<decltype(Struct::name)>::Type
#define SPVDSL_MEMBER_IN_LIST(Struct, name) , SPVDSL_MEMBER_TYPE(Struct, name)
#define SPVDSL_MEMBER_VAR(Struct, name) ::spvdsl::Var<SPVDSL_MEMBER_TYPE(Struct, name)> name;
#define SPVDSL_MEMBER_BIND(Struct, name) , name(::spvdsl::detail::dsl::member(spvdsl_place, spvdsl_index++))
#define SPVDSL_MEMBER_INFO(Struct, name) \
  {#name, offsetof(Struct, name), &::spvdsl::detail::dsl::type_info<SPVDSL_MEMBER_TYPE(Struct, name)>},
