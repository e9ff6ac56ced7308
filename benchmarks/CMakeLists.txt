# spvdsl_bench is made of every .cpp file here. Only it links the peer, libshaderc.
find_path(SPVDSL_PEER_DIR include/shaderc/shaderc.hpp HINTS ${SPVDSL_DEPS}/spirv-tools $ENV{VULKAN_SDK} PATHS /usr)
find_library(SPVDSL_SHADERC NAMES shaderc shaderc_shared HINTS ${SPVDSL_PEER_DIR}/lib)
if(NOT SPVDSL_PEER_DIR OR NOT SPVDSL_SHADERC)
  message(STATUS "libshaderc was not found, so there is no target spvdsl_bench")
  return()
endif()

find_package(nlohmann_json CONFIG REQUIRED)
find_package(PNG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/beside_ggml[.]cpp$")
spvdsl_add_program(spvdsl_bench SOURCES ${sources} ../tests/support/process.cpp
                   LINK spvdsl::runtime spvdsl::glsl nlohmann_json::nlohmann_json PNG::PNG ${SPVDSL_SHADERC} ${CMAKE_DL_LIBS})
spvdsl_add_program(spvdsl_measure SOURCES measure/main.cpp)
target_compile_features(spvdsl_measure PRIVATE cxx_std_20)
add_dependencies(spvdsl_bench spvdsl_measure spvdslc)
target_include_directories(spvdsl_bench PRIVATE ../tests ../examples)
target_include_directories(spvdsl_bench SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES} ${SPVDSL_PEER_DIR}/include)
spvdsl_offer_compiler(spvdsl_bench)
target_link_options(spvdsl_bench PRIVATE LINKER:--allow-shlib-undefined)
set_source_files_properties(harness.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\";PEER_DIR=\"${SPVDSL_PEER_DIR}\"")
# It times nothing.
set_source_files_properties(library_counts.cpp PROPERTIES COMPILE_OPTIONS ${SPVDSL_UNOPTIMISED})

find_path(SPVDSL_GGML_DIR include/ggml-vulkan.h HINTS ${SPVDSL_DEPS}/ggml)
if(SPVDSL_GGML_DIR)
  find_library(SPVDSL_GGML_BASE ggml-base HINTS ${SPVDSL_GGML_DIR}/lib REQUIRED)
  find_library(SPVDSL_GGML_VULKAN ggml-vulkan HINTS ${SPVDSL_GGML_DIR}/lib REQUIRED)
  find_library(SPVDSL_VULKAN_LOADER vulkan NAMES vulkan-1 REQUIRED)
  target_sources(spvdsl_bench PRIVATE beside_ggml.cpp)
  target_include_directories(spvdsl_bench SYSTEM PRIVATE ${SPVDSL_GGML_DIR}/include)
  # ggml looks for the loader only beside itself, so the program loads it first.
  target_link_options(spvdsl_bench PRIVATE LINKER:--no-as-needed)
  target_link_libraries(spvdsl_bench PRIVATE ${SPVDSL_VULKAN_LOADER} ${SPVDSL_GGML_VULKAN} ${SPVDSL_GGML_BASE})
else()
  message(STATUS "ggml was not found, so spvdsl_bench has no rows beside it")
endif()
