# Each .cpp file here is a program that checks its own results, and so a test as well.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/examples)
find_package(PNG REQUIRED)

# The work is the device's, so the host code gains little from optimisation, and builds much faster without.
add_compile_options(${SPVDSL_UNOPTIMISED})
add_library(example_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
spvdsl_warnings(example_headers)
target_link_libraries(example_headers PRIVATE spvdsl::runtime PNG::PNG)
target_precompile_headers(example_headers PRIVATE common.hpp)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  spvdsl_add_program(${name} SOURCES ${source} LINK spvdsl::runtime spvdsl::glsl PNG::PNG)
  target_precompile_headers(${name} REUSE_FROM example_headers)
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                       FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)")
endforeach()
# lavapipe takes far longer to optimise this one's native products than to run them.
set_property(TEST example_matrix_attention APPEND PROPERTY ENVIRONMENT GALLIVM_PERF=nopt)

find_path(SPVDSL_GLM_DIR glm/glm.hpp REQUIRED)
find_library(SPVDSL_VULKAN_LOADER vulkan NAMES vulkan-1 REQUIRED)
target_include_directories(glm_vortex SYSTEM PRIVATE ${SPVDSL_GLM_DIR})
target_link_libraries(inside_vulkan PRIVATE ${SPVDSL_VULKAN_LOADER})
target_include_directories(inside_vulkan SYSTEM PRIVATE ${SPVDSL_VULKAN_DIR})
