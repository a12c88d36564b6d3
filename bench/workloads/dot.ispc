#include "../peers/tasks.isph"

static task void share(uniform int n, uniform const float x[], uniform const float y[],
                       uniform float sums[]) {
    float sum = 0;
    foreach (i = SHARE(n)) sum += x[i] * y[i];
    sums[taskIndex] = reduce_add(sum);
}

export void dot_product(uniform int n, uniform const float x[], uniform const float y[],
                        uniform float total[]) {
    uniform float sums[TASKS];
    launch[TASKS] share(n, x, y, sums);
    sync;
    for (uniform int t = 0; t < TASKS; ++t) total[0] += sums[t];
}
