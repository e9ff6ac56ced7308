find_package(nlohmann_json CONFIG REQUIRED)
target_link_libraries(test_runtime PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(test_runtime SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES})
