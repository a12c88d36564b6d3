if(HEDDLE_CPU)
  heddle_test(cpu heddle)
  add_subdirectory(from_ir)
endif()
