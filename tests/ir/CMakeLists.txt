heddle_test(ir heddle_ir)
