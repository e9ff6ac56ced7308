# Writes the ```cpp blocks of PAGES to OUTPUT, as one C++ file with a namespace for each page.
#
# A page's blocks are statements of one function. Each sees the earlier ones, and may declare their names again.
# A block goes to namespace scope instead if it holds `int main` or SPVDSL_STRUCT, or follows `<!-- global -->`.
# `<!-- given: CODE -->` above a block is put before it unseen; there, given<T>() stands for any T.
# With GLOBALS_ONLY, the statements are left out.
cmake_minimum_required(VERSION 3.25)

set(includes "#include <spvdsl/glsl.hpp>\n#include <spvdsl/runtime.hpp>\n")
set(code "template <class T> T& given();\nusing namespace spvdsl;\n")
foreach(page ${PAGES})
  file(READ ${page} rest)
  set(passed "")
  set(globals "")
  set(statements "")
  set(closing "")
  while(TRUE)
    string(FIND "${rest}" "\n```cpp\n" start)
    if(start EQUAL -1)
      break()
    endif()
    string(SUBSTRING "${rest}" 0 ${start} before)
    math(EXPR start "${start} + 8")
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(FIND "${rest}" "\n```" length)
    string(SUBSTRING "${rest}" 0 ${length} block)
    string(SUBSTRING "${rest}" ${length} -1 rest)

    string(APPEND passed "${before}\n\n")
    string(REGEX REPLACE "[^\n]" "" newlines "${passed}")
    string(LENGTH "${newlines}\n" line)
    string(APPEND passed "${block}")

    string(REGEX MATCHALL "#include [^\n]*" found "${block}")
    list(JOIN found "\n" found)
    string(APPEND includes "${found}\n")
    string(REGEX REPLACE "#include [^\n]*" "" block "${block}")
    set(block "#line ${line} \"${page}\"\n${block}\n")

    string(REGEX MATCH "(\n+<!--[^\n]*-->)+\n*$" comments "${before}")
    if(comments MATCHES "<!-- given:([^\n]*)-->")
      string(PREPEND block "${CMAKE_MATCH_1}\n")
    endif()
    # In a namespace, main is an ordinary function, which must return what it says.
    string(REPLACE "int main(" "void page_main(" block "${block}")
    if(comments MATCHES "<!-- global -->" OR block MATCHES "page_main\\(|SPVDSL_STRUCT")
      string(APPEND globals "${block}")
    elseif(NOT GLOBALS_ONLY)
      string(APPEND statements "{\n${block}")
      string(APPEND closing "}")
    endif()
  endwhile()
  cmake_path(GET page STEM name)
  string(MAKE_C_IDENTIFIER "page_${name}" name)
  string(APPEND code "namespace ${name} {\n${globals}void statements() {\n${statements}${closing}}\n}\n")
endforeach()
file(WRITE ${OUTPUT} "${includes}${code}")
