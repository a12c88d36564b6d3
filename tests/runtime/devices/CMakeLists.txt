heddle_test(devices heddle)
target_compile_definitions(test_devices PRIVATE HEDDLE_WITH_CPU=$<BOOL:${HEDDLE_CPU}>)
