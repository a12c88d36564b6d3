# Each example compares its result with a plain loop's.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  heddle_cpu_command_test(example_${name} example_${name})
endforeach()
