find_package(GTest REQUIRED)

# Makes a command a test, with a cache that is not the user's.
function(heddle_command_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                                          HEDDLE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

# The same for a command that needs the cpu device. Printing "skipped: " and a reason skips it.
function(heddle_cpu_command_test name)
  if(HEDDLE_CPU)
    heddle_command_test(${name} ${ARGN})
  else()
    heddle_command_test(${name} echo "skipped: this build has no cpu device")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
endfunction()

# Makes one test program, test_<name>, of the sources in the current folder. Further arguments are
# the libraries that it links.
function(heddle_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Precompiling pays from the third file on. A launcher such as ccache cannot cache its users.
  list(LENGTH sources count)
  if(count GREATER 2 AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(test_${name} PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
    if(heddle IN_LIST ARGN)
      target_precompile_headers(test_${name} PRIVATE <heddle/heddle.hpp>)
    endif()
  endif()
  heddle_command_test(${name} test_${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
