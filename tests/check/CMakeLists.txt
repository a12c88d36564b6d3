heddle_test(check heddle_check)
