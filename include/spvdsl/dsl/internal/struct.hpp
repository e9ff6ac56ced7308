// The types and macros that SPVDSL_STRUCT expands to.
#pragma once

#include <cstddef>
#include <string_view>

#include "spvdsl/dsl/internal/type_argument.hpp"
#include "spvdsl/dsl/var.hpp"

namespace spvdsl::detail::dsl {

/// A C array member is traced as a std::array.
template <class T>
struct WithoutCArrays {
  using Type = std::remove_const_t<T>;
};
template <class T, size_t N>
struct WithoutCArrays<T[N]> {
  using Type = std::array<typename WithoutCArrays<T>::Type, N>;
};
template <class T>
using MemberType = typename WithoutCArrays<T>::Type;

template <class Unused, class... Members>
using MemberTypes = TypeList<Members...>;

template <size_t N>
constexpr bool offsets_ascend(const std::array<MemberInfo, N>& members) {
  for (size_t i = 1; i < N; ++i) {
    if (members[i].offset <= members[i - 1].offset) return false;
  }
  return true;
}

/// False for the name of a template's instance that was cut at a comma.
constexpr bool is_whole_type(std::string_view name) {
  return name.find('<') == std::string_view::npos || name.find('>') != std::string_view::npos;
}

/// It is named before the type is, so that its message comes before the compiler's own.
template <bool IsWhole>
struct WholeType {
  using Type = int;
  static_assert(IsWhole, "spvdsl: put a type with a comma in parentheses: SPVDSL_STRUCT((Pair<A, B>), members...)");
};

/// It only puts a struct's name ahead of a function's. If that name is broken, compilers then skip the function's body.
template <class Fields, class Whole, class Struct>
concept FieldsFor = true;

}  // namespace spvdsl::detail::dsl

#define SPVDSL_MEMBER_TYPE(Struct, name) ::spvdsl::detail::dsl::MemberType<decltype(Struct::name)>
#define SPVDSL_MEMBER_IN_LIST(Struct, name) , SPVDSL_MEMBER_TYPE(Struct, name)
#define SPVDSL_MEMBER_VAR(Struct, name) \
  ::spvdsl::Var<::spvdsl::detail::dsl::Native<SPVDSL_MEMBER_TYPE(Struct, name)>> name;
#define SPVDSL_MEMBER_BIND(Struct, name) , name(::spvdsl::detail::dsl::member(spvdsl_place, spvdsl_index++))
#define SPVDSL_MEMBER_INFO(Struct, name) \
  {#name, offsetof(Struct, name), &::spvdsl::detail::dsl::type_info<SPVDSL_MEMBER_TYPE(Struct, name)>},

// The function is never called: its result names the base of Var<Struct>. That class is local to it so that it needs no
// unique name, and so that a template's head may come first. `Struct` is in parentheses.
#define SPVDSL_DESCRIBE(Struct, ...)                                                                                 \
  inline ::spvdsl::detail::dsl::FieldsFor<                                                                           \
      ::spvdsl::detail::dsl::WholeType<::spvdsl::detail::dsl::is_whole_type(SPVDSL_TEXT Struct)>::Type,              \
      SPVDSL_TOKENS Struct> auto                                                                                     \
  spvdsl_fields [[maybe_unused]] (::SpvdslStructTag<SPVDSL_TOKENS Struct>) {                                         \
    using SpvdslHost = SPVDSL_TOKENS Struct;                                                                         \
    struct SpvdslFields : ::spvdsl::detail::dsl::Cell {                                                              \
      explicit SpvdslFields(const ::spvdsl::detail::dsl::Handle& spvdsl_place, uint32_t spvdsl_index = 0)            \
          : ::spvdsl::detail::dsl::Cell(spvdsl_place) SPVDSL_EACH(SPVDSL_MEMBER_BIND, SpvdslHost, __VA_ARGS__) {}    \
      SPVDSL_EACH(SPVDSL_MEMBER_VAR, SpvdslHost, __VA_ARGS__)                                                        \
      using SpvdslMemberTypes [[maybe_unused]] =                                                                     \
          ::spvdsl::detail::dsl::MemberTypes<void SPVDSL_EACH(SPVDSL_MEMBER_IN_LIST, SpvdslHost, __VA_ARGS__)>;      \
      [[maybe_unused]] static constexpr const char* spvdsl_name() { return SPVDSL_TEXT Struct; }                     \
      static constexpr ::std::array<::spvdsl::detail::dsl::MemberInfo, SPVDSL_COUNT(__VA_ARGS__)> spvdsl_members() { \
        return {{SPVDSL_EACH(SPVDSL_MEMBER_INFO, SpvdslHost, __VA_ARGS__)}};                                         \
      }                                                                                                              \
    };                                                                                                               \
    [[maybe_unused]] const auto SPVDSL_STRUCT_must_name_every_member = [](const SpvdslHost& spvdsl_value) {          \
      [[maybe_unused]] const auto& [__VA_ARGS__] = spvdsl_value;                                                     \
    };                                                                                                               \
    static_assert(::spvdsl::detail::dsl::offsets_ascend(SpvdslFields::spvdsl_members()),                             \
                  "spvdsl: SPVDSL_STRUCT must name the members in the order of their declaration");                  \
    return static_cast<SpvdslFields*>(nullptr);                                                                      \
  }                                                                                                                  \
  static_assert(true)
