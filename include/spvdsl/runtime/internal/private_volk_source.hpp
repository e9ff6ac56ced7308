// volk's definitions, in the namespace that private_volk.hpp explains. One translation unit includes this.
#pragma once
#ifdef __GNUC__
#pragma GCC system_header
#endif

// What volk.c includes must come first, to stay out of the namespace.
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

#include "spvdsl/runtime/internal/private_volk.hpp"

#ifndef VOLK_NAMESPACE
#pragma push_macro("__cplusplus")
#undef __cplusplus
#endif
namespace spvdsl::detail::runtime {
#ifdef _WIN32
// volk.c declares these itself, and they keep the linkage that they are first given. After <windows.h>, they must also
// have its types.
#ifdef _MINWINDEF_
using ::HINSTANCE__;
#endif
extern "C" {
__declspec(dllimport) struct HINSTANCE__* __stdcall LoadLibraryA(const char*);
__declspec(dllimport) intptr_t(__stdcall* __stdcall GetProcAddress(HINSTANCE__*, const char*))();
__declspec(dllimport) int __stdcall FreeLibrary(HINSTANCE__*);
}
#endif
#include <volk.c>
}  // namespace spvdsl::detail::runtime
#ifndef VOLK_NAMESPACE
#pragma pop_macro("__cplusplus")
#endif
