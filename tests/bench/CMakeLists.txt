# The benchmark fails when a peer's results differ from Heddle's. These run it small, for that alone.
foreach(peer unchecked gcc clang ispc ispc2 pocl)
  heddle_cpu_command_test(bench_agrees_with_${peer} heddle_bench --only workloads --scale 0.003
                          --rounds 1 --peers heddle,${peer})
endforeach()
heddle_cpu_command_test(bench_measures_overheads heddle_bench --only launch,compile --rounds 1
                        --peers heddle)
