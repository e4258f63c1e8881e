# These call the libraries through Python's ctypes, so there is nothing to compile.
set(python $<TARGET_FILE:heddle_command> run python3 -B)
add_test(NAME libraries/recording COMMAND ${python} probe.py --toolkit "${HEDDLE_CUDA_ROOT}" --against h100.txt
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME libraries/behaviour COMMAND ${python} -m unittest WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(libraries/recording libraries/behaviour PROPERTIES LABELS end-to-end ENVIRONMENT
                     "HEDDLE=$<TARGET_FILE:heddle_command>;TOOLKIT=${HEDDLE_CUDA_ROOT};HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
