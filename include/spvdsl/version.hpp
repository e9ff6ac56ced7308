#pragma once

/// The build reads the project's version from this line.
#define SPVDSL_VERSION_STRING "0.2.0"
/// The same as major * 10000 + minor * 100 + patch, for #if.
#define SPVDSL_VERSION 200
