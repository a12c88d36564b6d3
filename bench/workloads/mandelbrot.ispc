static task void one_row(uniform int cols, uniform float step, uniform int limit,
                         uniform int counts[]) {
    uniform int row = taskIndex;
    foreach (col = 0 ... cols) {
        float cx = -2.0f + step * col, cy = -1.5f + step * row;
        float x = 0.0f, y = 0.0f;
        int count = 0;
        while (count < limit && x * x + y * y <= 4.0f) {
            float next_x = x * x - y * y + cx;
            y = 2.0f * x * y + cy;
            x = next_x;
            count += 1;
        }
        counts[row * cols + col] = count;
    }
}

export void mandelbrot(uniform int rows, uniform int cols, uniform float step, uniform int limit,
                       uniform int counts[]) {
    launch[rows] one_row(cols, step, limit, counts);
}
