find_package(nlohmann_json 3 CONFIG REQUIRED)

spvdsl_add_program(spvdslc_grammar SOURCES grammar/generate.cpp LINK nlohmann_json::nlohmann_json)
target_compile_features(spvdslc_grammar PRIVATE cxx_std_20)
# It runs once, so optimising it would cost more than it saves.
target_compile_options(spvdslc_grammar PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
set_target_properties(spvdslc_grammar PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(grammars ${SPVDSL_SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json ${CMAKE_CURRENT_SOURCE_DIR}/grammar/newer.grammar.json
             ${SPVDSL_SPIRV_GRAMMAR_DIR}/extinst.glsl.std.450.grammar.json)
add_custom_command(OUTPUT grammar_tables.cpp COMMAND spvdslc_grammar ${grammars} grammar_tables.cpp
                   DEPENDS spvdslc_grammar ${grammars} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
spvdsl_add_program(spvdslc SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/grammar_tables.cpp
                   LINK spvdsl::glsl nlohmann_json::nlohmann_json)
target_include_directories(spvdslc PRIVATE ${PROJECT_SOURCE_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS SPVDSLC_VERSION="${PROJECT_VERSION}")
if(SPVDSL_STATIC_TOOLS)
  # Loading the shared C++ library takes longer than compiling a small shader.
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static SPVDSL_LINKS_STATICALLY)
  if(SPVDSL_LINKS_STATICALLY)
    target_link_options(spvdslc PRIVATE -static)
  endif()
endif()
