// Everything needed to trace kernels and emit SPIR-V. It needs no Vulkan.
#pragma once

#include "spvdsl/dsl/convert.hpp"
#include "spvdsl/dsl/coop_matrix.hpp"
#include "spvdsl/dsl/coop_vector.hpp"
#include "spvdsl/dsl/function.hpp"
#include "spvdsl/dsl/integer_dot.hpp"
#include "spvdsl/dsl/invocation.hpp"
#include "spvdsl/dsl/kernel.hpp"
#include "spvdsl/dsl/math.hpp"
#include "spvdsl/dsl/struct.hpp"
#include "spvdsl/dsl/subgroup.hpp"
#include "spvdsl/dsl/synchronize.hpp"
#include "spvdsl/dsl/tensor.hpp"
#include "spvdsl/numeric/packing.hpp"
