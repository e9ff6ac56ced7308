# lavapipe's subgroups are as wide as its vectors. It compiles sooner without optimising. Other drivers ignore
# both variables.
foreach(size 4 16)
  math(EXPR bits "32 * ${size}")
  add_test(NAME passes_subgroups_of_${size} COMMAND test_passes [subgroups])
  set_tests_properties(passes_subgroups_of_${size} PROPERTIES COST 400 ENVIRONMENT
                       "LP_NATIVE_VECTOR_WIDTH=${bits};GALLIVM_PERF=nopt")
endforeach()
