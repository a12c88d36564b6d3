heddle_test(opt heddle_opt)
