find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(peers)

file(GLOB sources CONFIGURE_DEPENDS *.cpp workloads/*.cpp)
add_executable(heddle_bench ${sources} peers/compiled.cpp peers/pocl.cpp)
set_target_properties(heddle_bench PROPERTIES OUTPUT_NAME heddle-bench)
add_dependencies(heddle_bench bench_peers)
target_include_directories(heddle_bench PRIVATE .)
# Recording and launching are partly inline, so they are timed as a user would build them.
target_compile_options(heddle_bench PRIVATE -O2)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(
  peers/compiled.cpp peers/pocl.cpp PROPERTIES COMPILE_DEFINITIONS
  "BENCH_PEER_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}/peers\";BENCH_WORKLOAD_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/workloads\"")
target_link_libraries(heddle_bench PRIVATE heddle CLI11::CLI11 fmt::fmt OpenCL::OpenCL TBB::tbb
                                           ${CMAKE_DL_LIBS})
