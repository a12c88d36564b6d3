#include "../peers/tasks.isph"

static inline float normal(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * abs(d));
    float series = k * (0.31938153f + k * (-0.35656378f +
                   k * (1.7814779f + k * (-1.8212560f + k * 1.3302744f))));
    float tail = 0.39894228f * exp(-0.5f * d * d) * series;
    return d > 0.0f ? 1.0f - tail : tail;
}

static task void share(uniform int n, uniform float rate, uniform float volatility,
                       uniform const float price[], uniform const float strike[],
                       uniform const float years[], uniform float call[], uniform float put[]) {
    foreach (i = SHARE(n)) {
        float s = price[i], x = strike[i], t = years[i];
        float spread = volatility * sqrt(t);
        float d1 = (log(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread;
        float n1 = normal(d1), n2 = normal(d1 - spread);
        float discounted = x * exp(-rate * t);
        call[i] = s * n1 - discounted * n2;
        put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
    }
}

export void black_scholes(uniform int n, uniform float rate, uniform float volatility,
                          uniform const float price[], uniform const float strike[],
                          uniform const float years[], uniform float call[], uniform float put[]) {
    launch[TASKS] share(n, rate, volatility, price, strike, years, call, put);
}
