# test_wheel.py is for `make test-wheel`, since it builds Heddle twice more.
foreach(topic tree cmake_package action)
  add_test(NAME install/${topic} COMMAND python3 -B -m unittest test_${topic} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(install/${topic} PROPERTIES LABELS end-to-end ENVIRONMENT
    "HEDDLE=$<TARGET_FILE:heddle_command>;NVCC=${HEDDLE_NVCC};BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
endforeach()
