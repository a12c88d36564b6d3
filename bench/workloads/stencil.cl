kernel void stencil(int width, global const float* restrict in, global float* restrict out) {
    size_t i = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}
