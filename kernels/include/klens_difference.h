// How far apart two pictures are, for the engine's own kernels.

// Integer pictures differ by whole steps. A NaN or infinity on one side only counts as full scale.
KLENS_INLINE lane difference(lane a, lane b, float steps) {
    const lane d = lane_abs(a - b);
    if (KLENS_DEPTH != 32) return lane_round(d * steps) * (1.0f / steps);
    return (a == b) | ((a != a) & (b != b)) ? 0.0f : d < INFINITY ? d : 1.0f;
}

KLENS_INLINE Pixels differences(Pixels p, Pixels q, float steps) {
    const Pixels d = {difference(p.r, q.r, steps), difference(p.g, q.g, steps), difference(p.b, q.b, steps),
                      difference(p.a, q.a, steps)};
    return d;
}

KLENS_INLINE lane largest_channel(Pixels p) { return lane_max(lane_max(p.r, p.g), lane_max(p.b, p.a)); }
