heddle_test(runtime heddle_runtime)
