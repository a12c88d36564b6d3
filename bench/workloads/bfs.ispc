#include "../peers/tasks.isph"

static task void expand(uniform int n, uniform const int first_edge[], uniform const int edges[],
                        uniform const uint8 visited[], uniform uint8 frontier[],
                        uniform uint8 reached[], uniform int distance[]) {
    foreach (node = SHARE(n)) {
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
}

export void bfs_expand(uniform int n, uniform const int first_edge[], uniform const int edges[],
                       uniform const uint8 visited[], uniform uint8 frontier[],
                       uniform uint8 reached[], uniform int distance[]) {
    launch[TASKS] expand(n, first_edge, edges, visited, frontier, reached, distance);
}

static task void advance(uniform int n, uniform uint8 reached[], uniform uint8 frontier[],
                         uniform uint8 visited[], uniform int more[]) {
    foreach (node = SHARE(n)) {
        if (reached[node] != 0) {
            reached[node] = 0;
            frontier[node] = 1;
            visited[node] = 1;
            more[0] = 1;
        }
    }
}

export void bfs_advance(uniform int n, uniform uint8 reached[], uniform uint8 frontier[],
                        uniform uint8 visited[], uniform int more[]) {
    launch[TASKS] advance(n, reached, frontier, visited, more);
}
