# The ways to use spvdsl without its compiled libraries. Each program has two translation units, so that a definition
# in a header that lacks `inline` fails to link.

# Tracing and emitting see nothing but our headers and a private copy of SPIRV-Headers.
file(COPY ${SPVDSL_SPIRV_GRAMMAR_DIR} DESTINATION only_spirv_headers/spirv FILES_MATCHING PATTERN *.h PATTERN *.hpp)
spvdsl_add_program(headers_only SOURCES headers_only/kernel.cpp headers_only/main.cpp)
target_compile_features(headers_only PRIVATE cxx_std_20)
target_include_directories(headers_only PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(headers_only SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/only_spirv_headers)
add_test(NAME headers_only_emits COMMAND headers_only headers_only.spv)
add_test(NAME headers_only_is_valid COMMAND ${SPVDSL_SPIRV_VAL} --target-env vulkan1.3 headers_only.spv)
set_tests_properties(headers_only_emits PROPERTIES FIXTURES_SETUP headers_only)
set_tests_properties(headers_only_is_valid PROPERTIES FIXTURES_REQUIRED headers_only)

# The runtime from one macro, in an application that has a volk of its own.
spvdsl_add_program(runtime_by_macro SOURCES runtime_by_macro/runtime.cpp runtime_by_macro/main.cpp
                   LINK spvdsl::spvdsl Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(runtime_by_macro SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES})
target_link_options(runtime_by_macro PRIVATE $<TARGET_PROPERTY:spvdsl_runtime,INTERFACE_LINK_OPTIONS>)
add_test(NAME runtime_by_macro COMMAND runtime_by_macro)

add_dependencies(tests headers_only runtime_by_macro)
