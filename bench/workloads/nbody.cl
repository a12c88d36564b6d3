typedef struct {
    float x, y, z, mass;
} Body;

typedef struct {
    float x, y, z;
} Force;

kernel void nbody(float softening, global const Body* restrict bodies,
                  global Force* restrict forces) {
    int i = get_global_id(0), n = get_global_size(0);
    Body me = bodies[i];
    float x = 0.0f, y = 0.0f, z = 0.0f;
    for (int j = 0; j < n; ++j) {
        Body other = bodies[j];
        float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
        float inverse = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + softening);
        float pull = other.mass * inverse * inverse * inverse;
        x += dx * pull;
        y += dy * pull;
        z += dz * pull;
    }
    forces[i].x = x * me.mass;
    forces[i].y = y * me.mass;
    forces[i].z = z * me.mass;
}
