heddle_test(pattern heddle_check)
