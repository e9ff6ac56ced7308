// Structs in kernels.
#pragma once

#include "spvdsl/dsl/internal/struct.hpp"

/// SPVDSL_STRUCT(Particle, position, mass) lets kernels use a struct. Write it beside the struct, in its namespace, and
/// name every member in order (at most 64). A Var<Particle> then has a traced member of each name, and the kernel uses
/// the host's offsets. A list that misses a member, or has them out of order, does not compile.
#define SPVDSL_STRUCT(Struct, ...)                                                                                \
  struct SpvdslFieldsOf##Struct : ::spvdsl::detail::dsl::Cell {                                                   \
    explicit SpvdslFieldsOf##Struct(const ::spvdsl::detail::dsl::Handle& spvdsl_place, uint32_t spvdsl_index = 0) \
        : ::spvdsl::detail::dsl::Cell(spvdsl_place) SPVDSL_EACH(SPVDSL_MEMBER_BIND, Struct, __VA_ARGS__) {}       \
    SPVDSL_EACH(SPVDSL_MEMBER_VAR, Struct, __VA_ARGS__)                                                           \
    using SpvdslMemberTypes =                                                                                     \
        ::spvdsl::detail::dsl::MemberTypes<void SPVDSL_EACH(SPVDSL_MEMBER_IN_LIST, Struct, __VA_ARGS__)>;         \
    static constexpr const char* spvdsl_name = #Struct;                                                           \
    static constexpr ::spvdsl::detail::dsl::MemberInfo spvdsl_members[] = {                                       \
        SPVDSL_EACH(SPVDSL_MEMBER_INFO, Struct, __VA_ARGS__)};                                                    \
    struct SpvdslCheck {                                                                                          \
      [[maybe_unused]] static void SPVDSL_STRUCT_must_name_every_member(const Struct& spvdsl_value) {             \
        [[maybe_unused]] const auto& [__VA_ARGS__] = spvdsl_value;                                                \
      }                                                                                                           \
    };                                                                                                            \
  };                                                                                                              \
  [[maybe_unused]] inline SpvdslFieldsOf##Struct* spvdsl_fields(::std::type_identity<Struct>) { return nullptr; } \
  static_assert(::spvdsl::detail::dsl::offsets_ascend(SpvdslFieldsOf##Struct::spvdsl_members),                    \
                "spvdsl: SPVDSL_STRUCT must name the members in the order of their declaration")
