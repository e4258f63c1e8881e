heddle_tests(cli LIBRARIES heddle_cli)

foreach(topic command builds programs calibrate check scheduling host_side)
  add_test(NAME cli/${topic} COMMAND python3 -B -m unittest test_${topic} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(cli/${topic} PROPERTIES LABELS end-to-end ENVIRONMENT
                       "HEDDLE=$<TARGET_FILE:heddle_command>;NVCC=${HEDDLE_NVCC};BUILD=${PROJECT_BINARY_DIR}")
endforeach()

set(validator "${CMAKE_CURRENT_BINARY_DIR}/sarif")
add_custom_command(OUTPUT "${validator}/stamp"
                   COMMAND python3 -m venv "${validator}"
                   COMMAND "${validator}/bin/pip" install --quiet --disable-pip-version-check --no-compile
                           --only-binary=:all: -r "${CMAKE_CURRENT_SOURCE_DIR}/sarif-requirements.txt"
                   COMMAND "${CMAKE_COMMAND}" -E touch "${validator}/stamp"
                   DEPENDS sarif-requirements.txt COMMENT "Installing the SARIF schema and its validator")
add_custom_target(sarif_validator ALL DEPENDS "${validator}/stamp")
