# spvdsl_add_shaders needs this program in every project that uses us, so what has dependencies can be left out.
spvdsl_add_program(spvdslc SOURCES main.cpp command_line.cpp glslang_command_line.cpp outputs.cpp
                   LINK spvdsl_tools_common spvdsl::glsl)
add_executable(spvdsl::spvdslc ALIAS spvdslc)
spvdsl_join_sources(spvdslc)

# Under glslang's names it takes glslang's command line. They have a folder of their own, so that they shadow nothing.
set(folder ${PROJECT_BINARY_DIR}/libexec/spvdsl)
set(give_name create_symlink)
if(CMAKE_HOST_WIN32 OR WIN32)
  set(give_name copy)
endif()
foreach(name glslangValidator glslang)
  add_custom_command(TARGET spvdslc POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${CMAKE_COMMAND} -E ${give_name} $<TARGET_FILE:spvdslc> ${folder}/${name}${CMAKE_EXECUTABLE_SUFFIX} VERBATIM)
endforeach()

if(SPVDSL_STATIC_TOOLS)
  # Loading the shared C++ library takes longer than compiling a small shader.
  include(CheckLinkerFlag)
  check_linker_flag(CXX -static SPVDSL_LINKS_STATICALLY)
  if(SPVDSL_LINKS_STATICALLY)
    target_link_options(spvdslc PRIVATE -static)
  endif()
endif()

if(NOT SPVDSL_TOOLS)
  target_sources(spvdslc PRIVATE minimal/left_out.cpp)
  return()
endif()

find_package(nlohmann_json 3 CONFIG REQUIRED)
spvdsl_add_program(spvdslc_grammar SOURCES grammar/generate.cpp LINK nlohmann_json::nlohmann_json)
target_compile_features(spvdslc_grammar PRIVATE cxx_std_20)
target_compile_options(spvdslc_grammar PRIVATE ${SPVDSL_UNOPTIMISED})
set_target_properties(spvdslc_grammar PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(grammars ${SPVDSL_SPIRV_DIR}/spirv/unified1/spirv.core.grammar.json ${CMAKE_CURRENT_SOURCE_DIR}/grammar/newer.grammar.json
             ${SPVDSL_SPIRV_DIR}/spirv/unified1/extinst.glsl.std.450.grammar.json)
add_custom_command(OUTPUT grammar_tables.cpp COMMAND spvdslc_grammar ${grammars} grammar_tables.cpp
                   DEPENDS spvdslc_grammar ${grammars} VERBATIM)

target_sources(spvdslc PRIVATE device_target.cpp disassemble.cpp grammar.cpp reflection_json.cpp
                               ${CMAKE_CURRENT_BINARY_DIR}/grammar_tables.cpp)
target_link_libraries(spvdslc PRIVATE nlohmann_json::nlohmann_json)
