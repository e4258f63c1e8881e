# heddle_cases(PATTERN...)
# Adds a test for each program that matches, such as core/* hopper/mma hopper/wgmma or hopper/mma.
function(heddle_cases)
  list(TRANSFORM ARGV APPEND .cu)
  file(GLOB cases CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${ARGV})
  foreach(case ${cases})
    cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
    add_test(NAME cases/${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run_case.py" $<TARGET_FILE:heddle_command> ${case}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(cases/${name} PROPERTIES LABELS end-to-end
                         ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
  endforeach()
endfunction()

heddle_cases(*/*)

foreach(level -O2 -G)
  add_test(NAME cases/tangled${level} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tangled.py" $<TARGET_FILE:heddle_command> ${level})
  set_tests_properties(cases/tangled${level} PROPERTIES LABELS end-to-end
                       ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache;HEDDLE_OPTIMIZE=always")
endforeach()
