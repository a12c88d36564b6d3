kernel void matmul(int depth, global const float* restrict a, global const float* restrict b,
                   global float* restrict c) {
    size_t row = get_global_id(1), col = get_global_id(0), cols = get_global_size(0);
    float sum = 0.0f;
    for (size_t k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * cols + col];
    c[row * cols + col] = sum;
}
