kernel void bfs_expand(global const int* restrict first_edge, global const int* restrict edges,
                       global const uchar* restrict visited, global uchar* restrict frontier,
                       global uchar* restrict reached, global int* restrict distance) {
    size_t node = get_global_id(0);
    if (frontier[node] != 0) {
        frontier[node] = 0;
        int end = first_edge[node + 1];
        for (int edge = first_edge[node]; edge < end; ++edge) {
            int other = edges[edge];
            if (visited[other] == 0) {
                distance[other] = distance[node] + 1;
                reached[other] = 1;
            }
        }
    }
}

kernel void bfs_advance(global uchar* restrict reached, global uchar* restrict frontier,
                        global uchar* restrict visited, global int* restrict more) {
    size_t node = get_global_id(0);
    if (reached[node] != 0) {
        reached[node] = 0;
        frontier[node] = 1;
        visited[node] = 1;
        more[0] = 1;
    }
}
