// One direction of a Gaussian. Neighbours count in opposite pairs, and only if the pixel lies between
// them, so a plane stays where it is up to its very edge, and no edge is rounded.

// `falloff` is the weight of the nearest pair.
__kernel void smooth(Span span, __global const float *restrict from, __global float *restrict to, Scale scale,
                     __global const float *restrict snrs, int line, int reach_px, float falloff) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const Place place = place_in(from, span, first);
    const floats per_limit = 1.0f / bend_limit(scale, place.value, LOAD(snrs + first));
    floats sum = 0.0f, weights = 0.5f;
    float gaussian = 1.0f, ratio = falloff;
    for (int distance = 1; distance <= reach_px; distance++) {
        gaussian *= ratio;
        ratio *= falloff * falloff;
        const floats miss = bend(place, distance * LINE_RIGHT[line], distance * LINE_DOWN[line]);
        const floats weight = gaussian * trust(miss, per_limit);
        sum += weight * miss;
        weights += weight;
    }
    put(place.value > 0.0f ? place.value + sum / weights : 0.0f, to, span, first);
}
