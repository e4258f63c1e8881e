heddle_tests(jit LIBRARIES heddle_jit)
heddle_tests_on_drafts(jit)
