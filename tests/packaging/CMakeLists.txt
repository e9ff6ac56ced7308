# The ways to use spvdsl from another project.
file(GLOB_RECURSE all_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/*pp)

# Each public header compiles alone.
set(public_headers ${all_headers})
list(FILTER public_headers INCLUDE REGEX "^spvdsl/((dsl|glsl|library|numeric|runtime)/)?[a-z_0-9]+\\.hpp$|/spirv/(reflect|instructions)\\.hpp$")
add_library(each_header OBJECT)
foreach(header ${public_headers})
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(each_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()
target_link_libraries(each_header PRIVATE spvdsl::compiled)
target_include_directories(each_header SYSTEM PRIVATE ${SPVDSL_VULKAN_DIR} ${SPVDSL_GLM_DIR})
spvdsl_warnings(each_header)

# <windows.h>'s macros. libstdc++ removes them or fails on them, so the standard headers that we use come first.
set(standard_includes "")
foreach(header ${all_headers})
  file(STRINGS ${PROJECT_SOURCE_DIR}/include/${header} lines REGEX "^#include <[a-z_]+>$")
  list(APPEND standard_includes ${lines})
endforeach()
list(REMOVE_DUPLICATES standard_includes)
list(JOIN standard_includes "\n" standard_includes)
file(CONFIGURE OUTPUT windows_macros.hpp CONTENT [[
${standard_includes}
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define interface struct
#define small char
#define hyper long long
#define near
#define far
#define pascal
#define cdecl
#define IN
#define OUT
#define OPTIONAL
#define CONST const
#define ERROR 0
#define DELETE 0x10000
#define ABSOLUTE 1
#define RELATIVE 2
#define MemoryBarrier _mm_mfence
#define Yield()
]])

file(CONFIGURE OUTPUT after_windows_macros.cpp CONTENT [[
#include "windows_macros.hpp"
#include <spvdsl/glsl.hpp>
#include <spvdsl/library.hpp>
#include <spvdsl/library/tuned.hpp>
#include <spvdsl/profile_trace.hpp>
#include <spvdsl/runtime/vulkan.hpp>
#include <spvdsl/training.hpp>
#include <spvdsl/tuner.hpp>
]])
target_sources(each_header PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/after_windows_macros.cpp)

# Without the compiled libraries. Each program has two translation units, so that a definition in a header that lacks
# `inline` fails to link. Tracing and emitting see nothing but our headers and a private copy of SPIRV-Headers.
file(COPY ${SPVDSL_SPIRV_DIR}/spirv/unified1 DESTINATION only_spirv/include/spirv FILES_MATCHING PATTERN *.h PATTERN *.hpp)
spvdsl_add_program(headers_only SOURCES headers_only/kernel.cpp headers_only/main.cpp)
target_compile_features(headers_only PRIVATE cxx_std_20)
target_include_directories(headers_only PRIVATE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(headers_only SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/only_spirv/include)
add_test(NAME headers_only_emits COMMAND headers_only headers_only.spv)
add_test(NAME headers_only_is_valid COMMAND ${SPVDSL_SPIRV_VAL} --target-env vulkan1.3 headers_only.spv)
set_tests_properties(headers_only_emits PROPERTIES FIXTURES_SETUP headers_only)
set_tests_properties(headers_only_is_valid PROPERTIES FIXTURES_REQUIRED headers_only)

# The runtime from one macro, in an application that has a volk of its own. Only main.cpp uses the tuner, so only it
# may need nlohmann/json.
spvdsl_add_program(runtime_by_macro SOURCES runtime_by_macro/runtime.cpp runtime_by_macro/main.cpp
                   LINK spvdsl::spvdsl Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(runtime_by_macro PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(runtime_by_macro SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES} ${SPVDSL_JSON_DIR})
target_link_options(runtime_by_macro PRIVATE $<TARGET_PROPERTY:spvdsl_runtime,INTERFACE_LINK_OPTIONS>)
add_test(NAME runtime_by_macro COMMAND runtime_by_macro)

add_dependencies(tests each_header headers_only runtime_by_macro)

# A project in a temporary folder, which gets spvdsl in each of three ways.
set(settings SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER}
             CMAKE_GENERATOR=${CMAKE_GENERATOR} ONLY_SPIRV=${CMAKE_CURRENT_BINARY_DIR}/only_spirv
             SPIRV=${SPVDSL_SPIRV_DIR} VULKAN=${SPVDSL_VULKAN_DIR} VMA=${SPVDSL_VMA_DIR} VOLK=${SPVDSL_VOLK_DIR}
             JSON=${SPVDSL_JSON_DIR} DEPS=${SPVDSL_DEPS})
foreach(way fetch_content package subdirectory)
  add_test(NAME consumer_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume ${way})
  set_tests_properties(consumer_${way} PROPERTIES ENVIRONMENT "${settings}")
endforeach()
# It is the longest test, so it starts first.
set_tests_properties(consumer_fetch_content PROPERTIES COST 1000)
