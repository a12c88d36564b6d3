#include "../peers/tasks.isph"

static task void share(uniform int n, uniform float s, uniform const float b[],
                       uniform const float c[], uniform float a[]) {
    foreach (i = SHARE(n)) a[i] = b[i] + s * c[i];
}

export void triad(uniform int n, uniform float s, uniform const float b[], uniform const float c[],
                  uniform float a[]) {
    launch[TASKS] share(n, s, b, c, a);
}
