add_subdirectory(spvdslc)
