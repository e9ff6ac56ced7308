# The manual's C++ is compiled, so that it cannot go stale. extract.cmake says how pages are read.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT docs_code.cpp
                   COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_code.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
                   DEPENDS extract.cmake ${pages} VERBATIM)
add_library(docs_code OBJECT ${CMAKE_CURRENT_BINARY_DIR}/docs_code.cpp)
target_link_libraries(docs_code PRIVATE spvdsl::runtime spvdsl::glsl)
target_include_directories(docs_code SYSTEM PRIVATE ${SPVDSL_VULKAN_DIR} ${SPVDSL_GLM_DIR})
add_dependencies(tests docs_code)

# The tutorial's reduction and training are run too.
set(tutorial ${PROJECT_SOURCE_DIR}/docs/tutorial.md)
add_custom_command(OUTPUT tutorial_code.hpp
                   COMMAND ${CMAKE_COMMAND} -DPAGES=${tutorial} -DOUTPUT=tutorial_code.hpp -DGLOBALS_ONLY=ON
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
                   DEPENDS extract.cmake ${tutorial} VERBATIM)
add_custom_target(tutorial_code DEPENDS tutorial_code.hpp)
add_dependencies(test_docs tutorial_code)
target_include_directories(test_docs SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# A using-declaration for each name in the first column of the list of built-ins.
set(builtins ${PROJECT_SOURCE_DIR}/docs/builtins.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${builtins})
file(READ ${builtins} page)
string(REGEX MATCHALL "\n\\| `[^|]*" cells "${page}")
string(REGEX MATCHALL "`[a-z0-9_]+`" names "${cells}")
list(JOIN names "" names)
string(REGEX REPLACE "`([a-z0-9_]+)`" "using spvdsl::\\1;\n" declarations "${names}")
file(CONFIGURE OUTPUT builtin_names.hpp CONTENT "${declarations}")
