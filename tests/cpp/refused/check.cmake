# Compiles cases.txt once with COMPILER. Each line of it that ends in "// refused: MESSAGE" must be
# named by the compiler, and must cause an error of its own that holds MESSAGE.
cmake_minimum_required(VERSION 3.25)

set(cases ${CMAKE_CURRENT_LIST_DIR}/cases.txt)
execute_process(COMMAND ${COMPILER} --version OUTPUT_VARIABLE version)
if(version MATCHES clang)
  set(unlimited -ferror-limit=0)
endif()
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${COMPILER} -std=c++20 -fsyntax-only ${unlimited}
          -ftemplate-backtrace-limit=0 -I${INCLUDE} -x c++ ${cases} ERROR_VARIABLE output)

# Semicolons and brackets mean something in a CMake list.
file(READ ${cases} source)
string(REGEX REPLACE "[][;]" "_" source "${source}")
string(REGEX REPLACE "[][;]" "_" output "${output}")
string(REPLACE "\n" ";" lines "${source}")
string(REGEX MATCHALL "error: [^\n]*" errors "${output}")

set(number 0)
set(checked 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  if(NOT line MATCHES "// refused: (.+)$")
    continue()
  endif()
  set(wanted "${CMAKE_MATCH_1}")
  set(found "")
  foreach(error IN LISTS errors)
    string(FIND "${error}" "${wanted}" at)
    if(at GREATER -1)
      set(found "${error}")
      break()
    endif()
  endforeach()
  if(found STREQUAL "" OR NOT output MATCHES "cases.txt:${number}:")
    message(SEND_ERROR "${cases}:${number}: ${COMPILER} did not say: ${wanted}")
    continue()
  endif()
  list(FIND errors "${found}" index)
  list(REMOVE_AT errors ${index})
  math(EXPR checked "${checked} + 1")
endforeach()

if(checked EQUAL 0)
  message(FATAL_ERROR "no case was refused:\n${output}")
endif()
message(STATUS "${checked} cases were refused with their messages")
