heddle_tests(profile LIBRARIES heddle_profile)
