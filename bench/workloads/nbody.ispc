#include "../peers/tasks.isph"

struct Body {
    float x, y, z, mass;
};

struct Force {
    float x, y, z;
};

static task void share(uniform int n, uniform float softening, uniform const Body bodies[],
                       uniform Force forces[]) {
    foreach (i = SHARE(n)) {
        Body me = bodies[i];
        float x = 0.0f, y = 0.0f, z = 0.0f;
        for (uniform int j = 0; j < n; ++j) {
            uniform Body other = bodies[j];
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
}

export void nbody(uniform int n, uniform float softening, uniform const Body bodies[],
                  uniform Force forces[]) {
    launch[TASKS] share(n, softening, bodies, forces);
}
