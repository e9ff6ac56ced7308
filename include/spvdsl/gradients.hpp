// Derivatives: of traced functions, of a loss inside a kernel, and of whole kernels. With them come the parameters and
// optimisers of training.hpp.
#pragma once

#include "spvdsl/adjoint.hpp"
#include "spvdsl/dsl/gradients.hpp"
#include "spvdsl/library/check_gradient.hpp"
#include "spvdsl/library/derived_kernel.hpp"
#include "spvdsl/training.hpp"
