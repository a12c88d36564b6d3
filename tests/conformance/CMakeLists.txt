heddle_test(conformance heddle)
