set(run_programs python3 -B -m tests.bugs.run_programs $<TARGET_FILE:heddle_command> "${HEDDLE_NVCC}")
add_custom_target(bugs COMMAND ${run_programs} COMMAND ${run_programs} --flags=-G
                  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" USES_TERMINAL)

add_test(NAME bugs/programs COMMAND ${run_programs} --quick WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
add_test(NAME bugs/deleted-barriers
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/delete_barriers.py" $<TARGET_FILE:heddle_command> "${HEDDLE_NVCC}")
set_tests_properties(bugs/programs bugs/deleted-barriers PROPERTIES LABELS end-to-end
                     ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
