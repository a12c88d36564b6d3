heddle_test(cpu_from_ir heddle_cpu)
