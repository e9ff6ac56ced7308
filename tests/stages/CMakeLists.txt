target_link_libraries(test_stages PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(test_stages SYSTEM PRIVATE ${SPVDSL_VULKAN_INCLUDES})
