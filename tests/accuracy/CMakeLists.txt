# A few of the recorded kernels, bound by latency, by issue and by memory. The whole study takes minutes.
add_test(NAME accuracy COMMAND python3 -B "${PROJECT_SOURCE_DIR}/bench/accuracy/study.py" known latency_a layout_a
                               --heddle $<TARGET_FILE:heddle_command> --fail-above 10)
set_tests_properties(accuracy PROPERTIES LABELS end-to-end
                     ENVIRONMENT "HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/cache")
