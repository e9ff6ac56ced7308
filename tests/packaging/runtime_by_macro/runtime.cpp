#include "windows_macros.hpp"
// Our headers must survive those macros, and must not ask for <windows.h>, which is not here.
#define VK_USE_PLATFORM_WIN32_KHR
#define SPVDSL_RUNTIME_IMPLEMENTATION
#include <spvdsl/runtime.hpp>

#ifdef NLOHMANN_JSON_VERSION_MAJOR
#error "a program without the tuner must not need nlohmann/json"
#endif
