heddle_tests(profile LIBRARIES heddle_profile)

add_test(NAME profile/command COMMAND python3 -B -m unittest test_command WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(profile/command PROPERTIES LABELS end-to-end ENVIRONMENT
                     "HEDDLE=$<TARGET_FILE:heddle_command>;NVCC=${HEDDLE_NVCC};BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
