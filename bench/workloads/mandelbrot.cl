kernel void mandelbrot(float step, int limit, global int* restrict counts) {
    int row = get_global_id(1), col = get_global_id(0), cols = get_global_size(0);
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
