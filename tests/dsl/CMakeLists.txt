target_link_libraries(test_dsl PRIVATE spvdsl::glsl)

# compile_errors.cpp runs the compiler that built it.
set(includes "$<TARGET_PROPERTY:spvdsl_headers,INTERFACE_INCLUDE_DIRECTORIES>")
file(GENERATE OUTPUT compiler.hpp CONTENT "#pragma once
inline const std::vector<std::string> compiler_command = {
    R\"cmake(${CMAKE_CXX_COMPILER})cmake\", R\"cmake(-I$<JOIN:${includes},)cmake\"$<COMMA> R\"cmake(-I>)cmake\"};
")
target_include_directories(test_dsl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# lavapipe takes its subgroup size from this variable. Other devices ignore it.
foreach(size 4 16)
  math(EXPR width "32 * ${size}")
  add_test(NAME dsl_subgroups_of_${size} COMMAND test_dsl [subgroups])
  set_tests_properties(dsl_subgroups_of_${size} PROPERTIES ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${width})
endforeach()
