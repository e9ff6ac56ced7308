// The library of kernels: collectives, algorithms over buffers, products and attention. Each header also stands alone.
// <spvdsl/library/tuned.hpp> adds the tuner.
#pragma once

#include "spvdsl/library/attention.hpp"
#include "spvdsl/library/copy_if.hpp"
#include "spvdsl/library/dequantize.hpp"
#include "spvdsl/library/for_each.hpp"
#include "spvdsl/library/histogram.hpp"
#include "spvdsl/library/matmul.hpp"
#include "spvdsl/library/norms.hpp"
#include "spvdsl/library/quantize.hpp"
#include "spvdsl/library/random.hpp"
#include "spvdsl/library/reduce.hpp"
#include "spvdsl/library/scan.hpp"
#include "spvdsl/library/sort.hpp"
#include "spvdsl/library/workgroup.hpp"
#include "spvdsl/library/workgroup_order.hpp"
