set(clients "${CMAKE_CURRENT_BINARY_DIR}/venv")
add_custom_command(OUTPUT "${clients}/stamp"
                   COMMAND python3 -m venv "${clients}"
                   COMMAND "${clients}/bin/pip" install --quiet --disable-pip-version-check --no-compile
                           -r "${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt"
                   COMMAND "${CMAKE_COMMAND}" -E touch "${clients}/stamp"
                   DEPENDS requirements.txt COMMENT "Installing the Python clients")
add_custom_target(python_clients ALL DEPENDS "${clients}/stamp")

find_program(HEDDLE_MICROMAMBA micromamba)
if(HEDDLE_MICROMAMBA)
  set(pocl "${CMAKE_CURRENT_BINARY_DIR}/pocl")
  add_custom_command(OUTPUT "${pocl}.stamp"
                     COMMAND "${HEDDLE_MICROMAMBA}" create --yes --quiet --prefix "${pocl}" -c conda-forge pocl-cuda=7.1
                     COMMAND "${CMAKE_COMMAND}" -E touch "${pocl}.stamp" COMMENT "Installing PoCL")
  add_custom_target(pocl ALL DEPENDS "${pocl}.stamp")
endif()

# Each test_NAME.py becomes the test clients/NAME. PYTHON is the interpreter that has the clients.
set(environment "HEDDLE=$<TARGET_FILE:heddle_command>" "NVCC=${HEDDLE_NVCC}" "BUILD=${PROJECT_BINARY_DIR}"
                "PYTHON=${clients}/bin/python" "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli")
file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(test ${tests})
  cmake_path(GET test STEM module)
  string(REGEX REPLACE "^test_" "" name "${module}")
  add_test(NAME clients/${name} COMMAND python3 -B -m unittest ${module} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(clients/${name} PROPERTIES LABELS end-to-end ENVIRONMENT "${environment}")
endforeach()
