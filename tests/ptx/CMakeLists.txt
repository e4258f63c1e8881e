heddle_tests(ptx LIBRARIES heddle_ptx)

add_subdirectory(images)
add_dependencies(ptx_tests test_images)
set_source_files_properties(cubin_text_test.cpp fatbin_test.cpp PROPERTIES COMPILE_DEFINITIONS "IMAGES=\"${CMAKE_CURRENT_BINARY_DIR}/images\"")
