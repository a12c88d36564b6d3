find_package(CLI11 REQUIRED)

file(GLOB fuzz_sources CONFIGURE_DEPENDS generator/*.cpp harness/*.cpp)
add_library(heddle_fuzz STATIC ${fuzz_sources})
target_include_directories(heddle_fuzz PUBLIC .)
target_link_libraries(heddle_fuzz PUBLIC heddle_check $<$<BOOL:${HEDDLE_CPU}>:heddle_cpu>)

add_executable(random_kernels tool/main.cpp)
target_link_libraries(random_kernels PRIVATE heddle_fuzz CLI11::CLI11)

heddle_test(random heddle_fuzz)
