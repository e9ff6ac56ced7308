# Most of a test file's compile goes on templates that its neighbours instantiate too, so files are compiled in batches.
# Each gets a namespace of its own, after everything that the batch includes.

# Replaces the files in a list by batches of them.
function(join_tests folder list)
  set(files_in_a_batch 12)
  set(units "")
  set(count 0)
  list(LENGTH ${list} total)
  math(EXPR batches "(${total} + ${files_in_a_batch} - 1) / ${files_in_a_batch}")
  foreach(source ${${list}})
    file(READ ${source} text)
    # Raw strings hold shaders, with directives of their own.
    string(FIND "${text}" "R\"" end)
    string(SUBSTRING "\n${text}" 0 ${end} head)
    # Helpers must stay in their own namespaces, and a macro that comes before a header may configure it.
    if(NOT text MATCHES "TEST_CASE" OR head MATCHES "\n#define.*\n#include")
      list(APPEND units ${source})
      continue()
    endif()
    math(EXPR batch "${count} % ${batches}")
    math(EXPR count "${count} + 1")
    string(REGEX MATCHALL "\n#include [<\"][^>\"]*[>\"]" includes "${head}")
    list(APPEND includes_${batch} ${includes})
    string(APPEND files_${batch} "namespace unit${count} {\n#include \"${source}\"\n}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  endforeach()
  foreach(batch RANGE ${batches})
    if(DEFINED files_${batch})
      list(REMOVE_DUPLICATES includes_${batch})
      list(JOIN includes_${batch} "" includes)
      set(joined ${CMAKE_CURRENT_BINARY_DIR}/joined/${folder}_${batch}.cpp)
      file(CONFIGURE OUTPUT ${joined} CONTENT "${includes}\n${files_${batch}}" @ONLY)
      # GCC takes every included file for a header, in which a class must not use an unnamed namespace.
      set_source_files_properties(${joined} PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
                                  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
      list(APPEND units ${joined})
    endif()
  endforeach()
  set(${list} "${units}" PARENT_SCOPE)
endfunction()
