// What the kernels of scripts/cost share. One pass of a kernel's loop takes STEPS steps, so the difference between two
// values of STEPS is the cost of a step.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
#define EACH(i, count) [[unroll]] for (uint i = 0; i < count; ++i)
#ifndef SUBGROUPS
#define SUBGROUPS 1
#endif
layout(local_size_x = SUBGROUP * SUBGROUPS) in;
layout(push_constant) uniform Push { uint depth; };
const uint pitch = 4096;
