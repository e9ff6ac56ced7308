cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(WAY STREQUAL "package")
  find_package(spvdsl 0.1 REQUIRED COMPONENTS runtime glsl)
elseif(WAY STREQUAL "fetch_content")
  include(FetchContent)
  FetchContent_Declare(spvdsl GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(spvdsl)
else()
  add_subdirectory(${FROM} spvdsl)
  add_executable(without_vulkan without_vulkan.cpp)
  target_link_libraries(without_vulkan PRIVATE spvdsl::spvdsl)
  return()
endif()

# An engine that is a shared library takes our static ones in.
add_library(engine SHARED engine.cpp)
target_link_libraries(engine PRIVATE spvdsl::runtime spvdsl::glsl)
spvdsl_add_shaders(engine shaders/scale.comp INCLUDE_DIRECTORIES shaders/lib DEFINES OFFSET=0 OPTIONS -O)
spvdsl_add_shaders(engine shaders/scale.comp NAME scale_and_add NAMESPACE my::shaders INCLUDE_DIRECTORIES shaders/lib
                   DEFINES "OFFSET=(3 + 4)")

add_executable(application application.cpp)
target_link_libraries(application PRIVATE engine)
