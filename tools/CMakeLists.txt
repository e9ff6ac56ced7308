add_subdirectory(spvdslc)

if(SPVDSL_TOOLS AND SPVDSL_RUNTIME)
  spvdsl_add_program(spvdsl_tool SOURCES spvdsl/main.cpp LINK spvdsl::runtime)
  target_include_directories(spvdsl_tool PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(spvdsl_tool PROPERTIES OUTPUT_NAME spvdsl)
endif()
