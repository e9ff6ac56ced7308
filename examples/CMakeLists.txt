# Each .cpp file here is a program that checks its own results, and so a test as well.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/examples)
find_package(PNG REQUIRED)

file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source ${examples})
  cmake_path(GET source STEM name)
  spvdsl_add_program(${name} SOURCES ${source} LINK spvdsl::runtime spvdsl::glsl PNG::PNG)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()
