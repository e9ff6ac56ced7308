# lavapipe's subgroups are as wide as its vectors. Other drivers ignore the variable.
foreach(size 4 16)
  math(EXPR bits "32 * ${size}")
  add_test(NAME passes_subgroups_of_${size} COMMAND test_passes [subgroups])
  set_tests_properties(passes_subgroups_of_${size} PROPERTIES ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${bits})
endforeach()
