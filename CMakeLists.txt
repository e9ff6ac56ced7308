cmake_minimum_required(VERSION 3.25)
file(STRINGS include/spvdsl/version.hpp spvdsl_version REGEX "define SPVDSL_VERSION_STRING")
string(REGEX MATCH "[0-9.]+" spvdsl_version "${spvdsl_version}")
project(spvdsl VERSION ${spvdsl_version} LANGUAGES CXX
        DESCRIPTION "GPU compute kernels as C++ lambdas or GLSL, compiled to SPIR-V and run on Vulkan")

if(PROJECT_IS_TOP_LEVEL)
  set(runtime_default ON)
else()
  set(runtime_default AUTO)
endif()
set(SPVDSL_RUNTIME ${runtime_default} CACHE STRING "Build the Vulkan runtime: ON, OFF, or AUTO for where its dependencies can be had")
option(SPVDSL_FETCH "Fetch the libraries' dependencies where they are not found" ON)
option(SPVDSL_TOOLS "Build the tool spvdsl, and the parts of spvdslc that have dependencies" ${PROJECT_IS_TOP_LEVEL})
option(SPVDSL_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SPVDSL_TESTS "Offer the target 'tests'" ${PROJECT_IS_TOP_LEVEL})
option(SPVDSL_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(SPVDSL_WERROR "Treat warnings in our own code as errors" OFF)
option(SPVDSL_STATIC_TOOLS "Link spvdslc statically where possible, which makes it start faster" ${PROJECT_IS_TOP_LEVEL})
set(SPVDSL_PROFILE "" CACHE STRING "The step of a profile-guided build with GCC: generate, use, or empty for none")
set(SPVDSL_DEPS "" CACHE PATH "The prefix that scripts/deps filled; empty to use only your own dependencies")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  enable_testing()
elseif(NOT SPVDSL_INSTALL)
  # Another project builds only what it links.
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

# Joined sources pass the limit on sections in an object file, and our constant tables that on steps of evaluation.
if(MSVC)
  add_compile_options(/bigobj /utf-8 $<$<CXX_COMPILER_ID:MSVC>:/constexpr:steps10000000>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
elseif(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wa,-mbig-obj)
endif()

include(cmake/dependencies.cmake)
include(cmake/helpers.cmake)
include(cmake/add_shaders.cmake)

# spvdsl::spvdsl: tracing and emission, headers only.
add_library(spvdsl_headers INTERFACE)
add_library(spvdsl::spvdsl ALIAS spvdsl_headers)
set_target_properties(spvdsl_headers PROPERTIES EXPORT_NAME spvdsl)
target_include_directories(spvdsl_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(spvdsl_headers INTERFACE cxx_std_20)
# We use spirv.hpp's names for enumerants, even where the user has included it first.
target_compile_definitions(spvdsl_headers INTERFACE SPV_ENABLE_UTILITY_CODE)
target_include_directories(spvdsl_headers SYSTEM INTERFACE $<BUILD_INTERFACE:${SPVDSL_SPIRV_DIR}>)

# spvdsl::compiled: the same, with the bodies of the non-template functions compiled once.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS include/spvdsl/*.ipp)
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS include/spvdsl/runtime/*.ipp)
list(REMOVE_ITEM core_sources ${runtime_sources})
spvdsl_add_library(compiled ${core_sources})
target_compile_definitions(spvdsl_compiled PUBLIC SPVDSL_COMPILED)
target_link_libraries(spvdsl_compiled PUBLIC spvdsl::spvdsl)

# spvdsl::glsl: the GLSL front end.
file(GLOB_RECURSE glsl_sources CONFIGURE_DEPENDS glsl_frontend/*.cpp)
spvdsl_add_library(glsl ${glsl_sources})
target_include_directories(spvdsl_glsl PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/glsl_frontend)
target_link_libraries(spvdsl_glsl PUBLIC spvdsl::compiled)

spvdsl_guide_by_profile(spvdsl_compiled spvdsl_glsl)

# spvdsl::runtime: devices, buffers and launches. It holds volk, VMA and nlohmann/json, and finds the Vulkan loader at
# run time.
if(SPVDSL_RUNTIME)
  spvdsl_add_library(runtime ${runtime_sources})
  if(spvdsl_runtime_downloads)
    add_dependencies(spvdsl_runtime ${spvdsl_runtime_downloads})
  endif()
  target_include_directories(spvdsl_runtime SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES} ${SPVDSL_JSON_DIR})
  target_link_libraries(spvdsl_runtime PUBLIC spvdsl::compiled Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
  if(SPVDSL_DEPS AND NOT CMAKE_CROSSCOMPILING)
    # Programs must get the prefix's loader, and its C++ library too: lavapipe needs one newer than many systems have.
    target_link_options(spvdsl_runtime INTERFACE "$<BUILD_INTERFACE:LINKER:-rpath,${SPVDSL_DEPS}/main/lib>")
  endif()
endif()

add_subdirectory(tools)
if(SPVDSL_INSTALL)
  include(cmake/install.cmake)
endif()
if(SPVDSL_EXAMPLES AND SPVDSL_RUNTIME)
  add_subdirectory(examples)
endif()
if(SPVDSL_TESTS AND SPVDSL_TOOLS AND SPVDSL_RUNTIME)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
endif()
