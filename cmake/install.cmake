# The package can be moved, and needs no other package: it brings the two files of SPIRV-Headers that our headers use.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(spirv_destination ${CMAKE_INSTALL_INCLUDEDIR}/spvdsl/third_party)
target_include_directories(spvdsl_headers INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
                                                    $<INSTALL_INTERFACE:${spirv_destination}>)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ${SPVDSL_SPIRV_DIR}/spirv/unified1/spirv.hpp ${SPVDSL_SPIRV_DIR}/spirv/unified1/GLSL.std.450.h
        DESTINATION ${spirv_destination}/spirv/unified1)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(TARGETS spvdsl_headers spvdsl_compiled spvdsl_glsl spvdslc EXPORT spvdsl)
set(glslang_destination ${CMAKE_INSTALL_LIBEXECDIR}/spvdsl)
foreach(name glslangValidator glslang)
  if(CMAKE_HOST_WIN32 OR WIN32)
    install(PROGRAMS $<TARGET_FILE:spvdslc> DESTINATION ${glslang_destination} RENAME ${name}${CMAKE_EXECUTABLE_SUFFIX})
  else()
    # The link is relative, and leads to spvdslc only once it is installed.
    file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/spvdsl ${CMAKE_INSTALL_FULL_BINDIR}/spvdslc)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
    file(CREATE_LINK ${program} ${PROJECT_BINARY_DIR}/package/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/package/${name} DESTINATION ${glslang_destination})
  endif()
endforeach()
set(has_runtime FALSE)
if(SPVDSL_RUNTIME)
  set(has_runtime TRUE)
  install(TARGETS spvdsl_runtime EXPORT spvdsl)
  # The runtime contains these two libraries, so their notices go with it.
  foreach(header ${SPVDSL_VOLK_DIR}/volk.h ${SPVDSL_VMA_DIR}/vk_mem_alloc.h)
    file(READ ${header} text)
    string(REGEX MATCH "Copyright \\(c\\)[^#]+SOFTWARE\\." notice "${text}")
    cmake_path(GET header STEM library)
    file(WRITE ${PROJECT_BINARY_DIR}/package/LICENSE.${library} "${notice}\n")
    install(FILES ${PROJECT_BINARY_DIR}/package/LICENSE.${library} TYPE DOC)
  endforeach()
endif()
if(TARGET spvdsl_tool)
  install(TARGETS spvdsl_tool)
  if(SPVDSL_DEPS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    # Once installed, it uses the loader of the machine that it runs on.
    install(CODE "file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/spvdsl\")")
  endif()
endif()

set(config_destination ${CMAKE_INSTALL_LIBDIR}/cmake/spvdsl)
configure_package_config_file(cmake/spvdsl-config.cmake.in package/spvdsl-config.cmake
                              INSTALL_DESTINATION ${config_destination} PATH_VARS glslang_destination
                              NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/spvdsl-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT spvdsl NAMESPACE spvdsl:: FILE spvdsl-targets.cmake DESTINATION ${config_destination})
install(FILES cmake/add_shaders.cmake ${PROJECT_BINARY_DIR}/package/spvdsl-config.cmake
              ${PROJECT_BINARY_DIR}/package/spvdsl-config-version.cmake
        DESTINATION ${config_destination})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_VENDOR "The spvdsl authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/([.]deps|build[^/]*)/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
