heddle_tests(instructions LIBRARIES instruction_probes)
heddle_tests_on_drafts(instructions)

# Nearly all the time goes into compiling kernels, so the suite runs as two halves side by side.
get_test_property(instructions ENVIRONMENT environment)
add_test(NAME instructions-2 COMMAND instructions_tests WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(instructions PROPERTIES ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
set_tests_properties(instructions-2 PROPERTIES ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1")
