# Finds what the libraries need: in the prefix of scripts/deps, in a Vulkan SDK, or wherever CMake looks.
if(SPVDSL_DEPS)
  list(APPEND CMAKE_PREFIX_PATH ${SPVDSL_DEPS}/main ${SPVDSL_DEPS}/volk/usr)
endif()
if(DEFINED ENV{VULKAN_SDK})
  list(APPEND CMAKE_PREFIX_PATH $ENV{VULKAN_SDK})
endif()

if(NOT TARGET SPIRV-Headers::SPIRV-Headers)
  find_package(SPIRV-Headers CONFIG REQUIRED GLOBAL)
endif()
get_target_property(spirv_includes SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(SPVDSL_SPIRV_GRAMMAR_DIR spirv.core.grammar.json HINTS ${spirv_includes} PATH_SUFFIXES spirv/unified1 REQUIRED)

if(SPVDSL_RUNTIME)
  find_package(Threads REQUIRED GLOBAL)
  find_path(SPVDSL_VULKAN_DIR vulkan/vulkan_core.h REQUIRED)
  find_path(SPVDSL_VMA_DIR vk_mem_alloc.h PATH_SUFFIXES vma REQUIRED)
  find_path(SPVDSL_VOLK_DIR volk.c PATH_SUFFIXES volk Volk)
  if(NOT SPVDSL_VOLK_DIR)
    include(FetchContent)
    # Only the sources are wanted, hence a subdirectory that has no CMakeLists.txt.
    FetchContent_Declare(spvdsl_volk GIT_REPOSITORY https://github.com/zeux/volk.git GIT_TAG vulkan-sdk-1.4.341.0
                         GIT_SHALLOW ON SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(spvdsl_volk)
    set(SPVDSL_VOLK_DIR ${spvdsl_volk_SOURCE_DIR})
  endif()
  set(SPVDSL_VULKAN_INCLUDES ${SPVDSL_VULKAN_DIR} ${SPVDSL_VMA_DIR} ${SPVDSL_VOLK_DIR})
endif()
