if(HEDDLE_CPU)
  heddle_test(cpu heddle)
endif()
