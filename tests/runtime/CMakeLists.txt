heddle_test(runtime heddle_runtime)
add_subdirectory(devices)
