target_link_libraries(test_dsl PRIVATE spvdsl::glsl)
target_include_directories(test_dsl SYSTEM PRIVATE ${SPVDSL_GLM_DIR})
spvdsl_offer_compiler(test_dsl)

# lavapipe takes its subgroup size from this variable. Other devices ignore it.
foreach(size 4 16)
  math(EXPR width "32 * ${size}")
  add_test(NAME dsl_subgroups_of_${size} COMMAND test_dsl [subgroups])
  set_tests_properties(dsl_subgroups_of_${size} PROPERTIES ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${width})
endforeach()
