// Training on the device: parameters with a float master copy, loss scaling, and the optimisers Adam and SGD.
#pragma once

#include "spvdsl/library/learned.hpp"
#include "spvdsl/library/optimizers.hpp"
#include "spvdsl/library/parameter_layout.hpp"
#include "spvdsl/library/parameters.hpp"
