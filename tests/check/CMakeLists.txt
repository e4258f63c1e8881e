heddle_tests(check LIBRARIES heddle_check)
