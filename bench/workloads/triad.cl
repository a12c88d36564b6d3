kernel void triad(float s, global const float* restrict b, global const float* restrict c,
                  global float* restrict a) {
    size_t i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}
