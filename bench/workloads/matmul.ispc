static task void one_row(uniform int cols, uniform int depth, uniform const float a[],
                         uniform const float b[], uniform float c[]) {
    uniform int row = taskIndex;
    foreach (col = 0 ... cols) {
        float sum = 0.0f;
        for (uniform int k = 0; k < depth; ++k) sum += a[row * depth + k] * b[k * cols + col];
        c[row * cols + col] = sum;
    }
}

export void matmul(uniform int rows, uniform int cols, uniform int depth, uniform const float a[],
                   uniform const float b[], uniform float c[]) {
    launch[rows] one_row(cols, depth, a, b, c);
}
