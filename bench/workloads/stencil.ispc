static task void one_row(uniform int cols, uniform int width, uniform const float grid[],
                         uniform float out[]) {
    uniform int row = taskIndex;
    foreach (col = 0 ... cols) {
        int i = (row + 1) * width + col + 1;
        out[i] = 0.2f * (grid[i] + grid[i - 1] + grid[i + 1] + grid[i - width] + grid[i + width]);
    }
}

export void stencil(uniform int rows, uniform int cols, uniform int width,
                    uniform const float grid[], uniform float out[]) {
    launch[rows] one_row(cols, width, grid, out);
}
