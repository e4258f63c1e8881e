# heddle_example(NAME PATTERN [NVCC_FLAG...])
# Runs examples/NAME.cu, whose output must match the pattern.
function(heddle_example name pattern)
  add_test(NAME examples/${name} COMMAND heddle_command run ${ARGN} examples/${name}.cu WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(examples/${name} PROPERTIES LABELS end-to-end PASS_REGULAR_EXPRESSION "${pattern}"
                       ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
endfunction()

heddle_example(vector_add "^NVIDIA H100 80GB HBM3: 1000000 of 1000000 sums are correct\n$")
heddle_example(mandelbrot "@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@")
heddle_example(thrust_sort "^1000000 keys are in order\n$")
heddle_example(bad_pointer "heddle: .*bad_pointer.cu:7.*an illegal memory access was encountered")
# The hash is the one that an H100 printed.
heddle_example(hopper_matmul "hash 282d9763c89bb959," -gencode=arch=compute_90a,code=sm_90a -lcuda)

add_test(NAME examples/cholesky COMMAND heddle_command check -lcublas -lcusolver examples/cholesky.cu 128
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(examples/cholesky PROPERTIES LABELS end-to-end
                     ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")

add_test(NAME examples/tour COMMAND python3 -B -m unittest tests.examples.test_tour WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(examples/tour PROPERTIES LABELS end-to-end ENVIRONMENT
                     "HEDDLE=$<TARGET_FILE:heddle_command>;NVCC=${HEDDLE_NVCC};HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
