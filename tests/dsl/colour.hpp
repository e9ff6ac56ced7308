// Stands for a type of another library.
#pragma once

#include "spvdsl/dsl/adapter.hpp"
#include "spvdsl/numeric/normalized.hpp"

struct Colour {
  uint8_t r, g, b, a;
};

template <>
struct spvdsl::Adapter<Colour> : spvdsl::LaidOutAs<spvdsl::vec<spvdsl::unorm8, 4>> {};
