# A project of its own, since all of spvdsl must be built with the fuzzer's instrumentation. fuzz/run builds it.
cmake_minimum_required(VERSION 3.25)
project(spvdsl_fuzz LANGUAGES CXX)
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "libFuzzer needs Clang")
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                    -fno-sanitize-coverage=trace-cmp,stack-depth)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)

set(SPVDSL_RUNTIME OFF)
add_subdirectory(.. spvdsl)

find_path(SPIRV_TOOLS_DIR include/spirv-tools/libspirv.h HINTS ${SPVDSL_DEPS}/spirv-tools $ENV{VULKAN_SDK} REQUIRED)
find_library(SPIRV_TOOLS SPIRV-Tools-shared HINTS ${SPIRV_TOOLS_DIR}/lib REQUIRED)

function(add_fuzzer name)
  spvdsl_add_program(fuzz_${name} SOURCES ${name}.cpp ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE .. ../glsl_frontend)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(preprocessor LINK spvdsl::glsl)
add_fuzzer(glsl glsl_mutator.cpp glsl_settings.cpp validator.cpp LINK spvdsl::glsl ${SPIRV_TOOLS})
target_include_directories(fuzz_glsl SYSTEM PRIVATE ${SPIRV_TOOLS_DIR}/include)
target_link_options(fuzz_glsl PRIVATE LINKER:--allow-shlib-undefined)
add_fuzzer(reflection LINK spvdsl::compiled)
add_fuzzer(npy ../tools/spvdsl/npy.cpp ../tools/spvdsl/array.cpp ../tools/common/parsing.cpp LINK spvdsl::spvdsl)
