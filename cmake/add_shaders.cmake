# spvdsl_add_shaders(TARGET FILE... [NAME name] [NAMESPACE namespace] [DEFINES NAME=VALUE...]
#                    [INCLUDE_DIRECTORIES folder...] [OPTIONS flag...])
#
# Compiles GLSL files when TARGET is built, and again when one of them or a file that it includes changes. For blur.comp,
# TARGET can include "blur_comp.hpp", which defines the array of words shaders::blur_comp.
# SPVDSL_HOST_COMPILER, if set, is run in place of this build's spvdslc.
function(spvdsl_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;NAMESPACE" "DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  set(sources ${arg_UNPARSED_ARGUMENTS})
  list(LENGTH sources count)
  if(count EQUAL 0)
    message(FATAL_ERROR "spvdsl_add_shaders: no files are given for ${target}. They come before any keyword.")
  elseif(DEFINED arg_NAME AND count GREATER 1)
    message(FATAL_ERROR "spvdsl_add_shaders: NAME names one shader, but ${count} files are given.")
  endif()
  if(NOT DEFINED arg_NAMESPACE)
    set(arg_NAMESPACE shaders)
  endif()
  set(identifier "[A-Za-z_][A-Za-z0-9_]*")
  if(NOT arg_NAMESPACE MATCHES "^${identifier}(::${identifier})*$")
    message(FATAL_ERROR "spvdsl_add_shaders: '${arg_NAMESPACE}' cannot name a C++ namespace.")
  elseif(DEFINED arg_NAME AND NOT arg_NAME MATCHES "^${identifier}$")
    message(FATAL_ERROR "spvdsl_add_shaders: '${arg_NAME}' cannot name a C++ variable.")
  endif()

  if(SPVDSL_HOST_COMPILER)
    set(compiler ${SPVDSL_HOST_COMPILER})
  elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(FATAL_ERROR "spvdsl_add_shaders: set SPVDSL_HOST_COMPILER to a spvdslc that runs on this machine.")
  else()
    set(compiler spvdsl::spvdslc)
  endif()
  list(TRANSFORM arg_DEFINES PREPEND -D)
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    list(APPEND arg_OPTIONS "-I${folder}")
  endforeach()

  get_target_property(folder ${target} BINARY_DIR)
  set(folder ${folder}/${target}_shaders)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME file_name)
    string(MAKE_C_IDENTIFIER "${file_name}" name)
    if(DEFINED arg_NAME)
      set(name ${arg_NAME})
    endif()
    if(TARGET ${target}_shader_${name})
      message(FATAL_ERROR "spvdsl_add_shaders: ${target} already has a shader called ${name}. Give ${source} a NAME.")
    endif()
    file(CONFIGURE OUTPUT ${folder}/${name}.hpp @ONLY CONTENT [[
#pragma once

#include <cstdint>

namespace @arg_NAMESPACE@ {
inline constexpr std::uint32_t @name@[] =
#include "@name@.inc"
    ;
}
]])
    set(words ${folder}/${name}.inc)
    add_custom_command(OUTPUT ${words}
                       COMMAND ${compiler} ${arg_OPTIONS} ${arg_DEFINES} -mfmt=c -MD "${source}" -o ${words}
                       DEPENDS "${source}" ${compiler} DEPFILE ${words}.d COMMENT "Compiling shader ${name}" VERBATIM)
    # A target of its own lets the call stand in another folder than TARGET.
    add_custom_target(${target}_shader_${name} DEPENDS ${words})
    add_dependencies(${target} ${target}_shader_${name})
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
  target_compile_features(${target} PRIVATE cxx_std_17)
endfunction()
