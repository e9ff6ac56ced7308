# Finds what the libraries need: in the prefix of scripts/deps, in a Vulkan SDK, or wherever CMake looks. What
# is not found is fetched.
if(SPVDSL_DEPS)
  list(APPEND CMAKE_PREFIX_PATH ${SPVDSL_DEPS}/main ${SPVDSL_DEPS}/volk/usr ${SPVDSL_DEPS}/glm)
endif()
if(DEFINED ENV{VULKAN_SDK})
  list(APPEND CMAKE_PREFIX_PATH $ENV{VULKAN_SDK})
endif()
string(CONCAT how_to_get "Add its prefix to CMAKE_PREFIX_PATH, or run ${PROJECT_SOURCE_DIR}/scripts/deps and pass "
                         "-DSPVDSL_DEPS=${PROJECT_SOURCE_DIR}/.deps.")

# Validators for find_path, which pass over a copy that is too old. SPIRV-Headers has no version number that tells.
function(spvdsl_is_recent_spirv result folder)
  file(STRINGS ${folder}/spirv/unified1/spirv.hpp recent REGEX CapabilityLongVectorEXT LIMIT_COUNT 1)
  if(NOT recent)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
function(spvdsl_is_recent_vulkan result folder)
  file(STRINGS ${folder}/vulkan/vulkan_core.h line REGEX "^#define VK_HEADER_VERSION [0-9]+")
  string(REGEX MATCH "[0-9]+" patch "${line}")
  if(NOT patch GREATER_EQUAL 341)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
# From 3.11, each version has a namespace of its own, so the runtime's copy cannot clash with a program's.
function(spvdsl_is_recent_json result folder)
  file(STRINGS ${folder}/nlohmann/json.hpp recent REGEX NLOHMANN_JSON_NAMESPACE_BEGIN LIMIT_COUNT 1)
  if(NOT recent)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# A project that builds SPIRV-Headers or Vulkan-Headers itself shares them with us.
function(spvdsl_includes_of target result)
  if(TARGET ${target})
    get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
    string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" folders "${folders}")
    set(${result} ${folders} PARENT_SCOPE)
  endif()
endfunction()
spvdsl_includes_of(SPIRV-Headers::SPIRV-Headers spirv_hints)
spvdsl_includes_of(Vulkan::Headers vulkan_hints)

include(${CMAKE_CURRENT_LIST_DIR}/fetch.cmake)

find_path(SPVDSL_SPIRV_DIR spirv/unified1/spirv.hpp HINTS ${spirv_hints} VALIDATOR spvdsl_is_recent_spirv)
# The tag vulkan-sdk-1.4.350.0.
spvdsl_fetch(SPVDSL_SPIRV_DIR spvdsl_spirv_headers REPOSITORY https://github.com/KhronosGroup/SPIRV-Headers.git
             COMMIT ad9184e76a66b1001c29db9b0a3e87f646c64de0 FOLDER include)
if(NOT SPVDSL_SPIRV_DIR)
  message(FATAL_ERROR "spvdsl needs SPIRV-Headers 1.4.350 or later. ${how_to_get}")
endif()

if(SPVDSL_RUNTIME)
  find_path(SPVDSL_VULKAN_DIR vulkan/vulkan_core.h HINTS ${vulkan_hints} VALIDATOR spvdsl_is_recent_vulkan)
  find_path(SPVDSL_VMA_DIR vk_mem_alloc.h PATH_SUFFIXES vma)
  find_path(SPVDSL_VOLK_DIR volk.c PATH_SUFFIXES volk Volk)
  find_path(SPVDSL_JSON_DIR nlohmann/json.hpp VALIDATOR spvdsl_is_recent_json)

  # Another project may never link the runtime. Our install rules and tests read these files while configuring.
  set(when "")
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT SPVDSL_INSTALL AND NOT SPVDSL_TESTS)
    set(when BEFORE_BUILDING spvdsl_runtime_downloads)
  endif()
  # The tags vulkan-sdk-1.4.341.0, v3.3.0, vulkan-sdk-1.4.341.0 and v3.11.3.
  spvdsl_fetch(SPVDSL_VULKAN_DIR spvdsl_vulkan_headers REPOSITORY https://github.com/KhronosGroup/Vulkan-Headers.git
               COMMIT b5c8f996196ba4aa6d8f97e52b5d3b6e70f7e4e2 FOLDER include ${when})
  spvdsl_fetch(SPVDSL_VMA_DIR spvdsl_vma REPOSITORY https://github.com/GPUOpen-LibrariesAndSDKs/VulkanMemoryAllocator.git
               COMMIT 1d8f600fd424278486eade7ed3e877c99f0846b1 FOLDER include ${when})
  spvdsl_fetch(SPVDSL_VOLK_DIR spvdsl_volk REPOSITORY https://github.com/zeux/volk.git
               COMMIT d979819fd03de3a7606d6e23d6ff4968942599da FOLDER . ${when})
  spvdsl_fetch(SPVDSL_JSON_DIR spvdsl_json REPOSITORY https://github.com/nlohmann/json.git
               COMMIT 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03 FOLDER single_include ${when})

  set(lacking "")
  if(NOT SPVDSL_VULKAN_DIR)
    set(lacking "Vulkan-Headers 1.4.341 or later")
  elseif(NOT SPVDSL_VMA_DIR)
    set(lacking "Vulkan Memory Allocator")
  elseif(NOT SPVDSL_VOLK_DIR)
    set(lacking "volk's sources")
  elseif(NOT SPVDSL_JSON_DIR)
    set(lacking "nlohmann/json 3.11 or later")
  endif()
  if(lacking AND SPVDSL_RUNTIME STREQUAL "AUTO")
    message(STATUS "There is no spvdsl::runtime, which needs ${lacking}. ${how_to_get}")
    set(SPVDSL_RUNTIME OFF)
  elseif(lacking)
    message(FATAL_ERROR "spvdsl::runtime needs ${lacking}. ${how_to_get} -DSPVDSL_RUNTIME=OFF leaves it out.")
  endif()
endif()

if(SPVDSL_RUNTIME)
  find_package(Threads REQUIRED GLOBAL)
  set(SPVDSL_VULKAN_INCLUDES ${SPVDSL_VULKAN_DIR} ${SPVDSL_VMA_DIR} ${SPVDSL_VOLK_DIR})
endif()
