# For code where optimising costs more time than it saves.
set(SPVDSL_UNOPTIMISED $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)

# Turns on the warnings that our own code is held to. They never reach a user's targets.
function(spvdsl_warnings target)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT SPVDSL_WERROR)
    return()
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # Options are given as designated initialisers, which leave members out on purpose.
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # When optimising, GCC 12 reports an overlap inside std::string for "text" + string.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${SPVDSL_WERROR})
endfunction()

# Joined files share the work on their headers, and inline across one another. Debug builds are for quick edits.
function(spvdsl_join_sources target)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  endif()
endfunction()

# Adds the static library spvdsl::<name>. Its sources may be .ipp files.
function(spvdsl_add_library name)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(spvdsl_${name} STATIC ${ARGN} ${PROJECT_BINARY_DIR}/empty.cpp)
  add_library(spvdsl::${name} ALIAS spvdsl_${name})
  set_source_files_properties(${ARGN} empty.cpp PROPERTIES LANGUAGE CXX)
  spvdsl_warnings(spvdsl_${name})
  # Users link these into shared libraries too. Without the flag, GCC would then stop inlining across functions.
  set_target_properties(spvdsl_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_options(spvdsl_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  spvdsl_join_sources(spvdsl_${name})
endfunction()

# Applies the step that SPVDSL_PROFILE names to these libraries. scripts/build-profiled takes both steps.
function(spvdsl_guide_by_profile)
  if(NOT SPVDSL_PROFILE)
    return()
  elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR NOT SPVDSL_PROFILE MATCHES "^(generate|use)$")
    message(FATAL_ERROR "SPVDSL_PROFILE needs GCC, and is generate or use")
  endif()
  foreach(target ${ARGN})
    if(SPVDSL_PROFILE STREQUAL "generate")
      target_compile_options(${target} PRIVATE -fprofile-generate)
      target_link_options(${target} INTERFACE -fprofile-generate)
    else()
      # What the training does not run, such as tracing, is optimised as usual and not for size.
      target_compile_options(${target} PRIVATE -fprofile-use -fprofile-partial-training -Wno-missing-profile)
    endif()
  endforeach()
endfunction()

# Adds a program of ours: spvdsl_add_program(name SOURCES file... LINK library...)
function(spvdsl_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  spvdsl_warnings(${name})
endfunction()

# Gives a program of ours "compiler.hpp": the command of the compiler that builds it, with our include folders.
function(spvdsl_offer_compiler target)
  set(includes ${PROJECT_SOURCE_DIR}/include ${SPVDSL_SPIRV_DIR} ${SPVDSL_VULKAN_DIR} ${SPVDSL_GLM_DIR})
  list(JOIN includes ")cmake\", R\"cmake(-I" includes)
  file(GENERATE OUTPUT compiler.hpp CONTENT "#pragma once
#include <string>
#include <vector>
inline const std::vector<std::string> compiler_command = {
    R\"cmake(${CMAKE_CXX_COMPILER})cmake\", R\"cmake(-I${includes})cmake\"};
")
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
