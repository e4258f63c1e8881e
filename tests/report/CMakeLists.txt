heddle_tests(report LIBRARIES heddle_report)
