// Each group sums its products in a tree, and adds that to the total. PoCL's groups have at most
// 4096 items.
kernel void dot_product(global const float* restrict x, global const float* restrict y,
                        volatile global int* total) {
    local float sums[4096];
    size_t me = get_local_id(0);
    sums[me] = x[get_global_id(0)] * y[get_global_id(0)];
    for (size_t count = get_local_size(0); count > 1; count = (count + 1) / 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < count / 2) sums[me] += sums[me + (count + 1) / 2];
    }
    if (me == 0) {
        int seen;
        do {
            seen = *total;
        } while (atomic_cmpxchg(total, seen, as_int(as_float(seen) + sums[0])) != seen);
    }
}
