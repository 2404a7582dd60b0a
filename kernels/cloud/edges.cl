// Drops pixels that straddle an edge. Their codes mix two surfaces and continue neither; or they
// continue one, but have clearly less or more light than the pixel next to them on it.

#define EVEN_LIGHT_SHARE 0.68f
// Twice the standard deviation of a miss, in those of a pixel.
#define EDGE_NOISES 5.0f

__kernel void drop_mixed_edges(Span span, __global const float *restrict from, __global float *restrict to, Scale scale,
                               __global const float *restrict snrs, __global const float *restrict strengths,
                               __global const float *restrict purities, float tolerance_px) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const Place place = place_in(from, span, first), light = place_in(strengths, span, first);
    const ints pure = LOAD(purities + span.margin + first) > 0.0f;
    const floats limit = tolerance_px * scale.projector_px + EDGE_NOISES * noise_at(scale, LOAD(snrs + first));
    ints mixed = 0;
    UNROLL for (int line = 0; line < 2; line++) {
        ints tested = 0, sides_continued = 0, belongs = 0;
        UNROLL for (int side = -1; side <= 1; side += 2) {
            const int right = side * LINE_RIGHT[line], down = side * LINE_DOWN[line];
            const floats next = beside(place, right, down), beyond = beside(place, 2 * right, 2 * down);
            const floats next_light = beside(light, right, down);
            const ints continues = fabs(2.0f * next - beyond - place.value) < limit;
            tested |= (next > 0.0f) & (beyond > 0.0f);
            sides_continued += continues & 1;
            belongs |= continues & pure & (lesser(light.value, next_light) > EVEN_LIGHT_SHARE * greater(light.value, next_light));
        }
        mixed |= tested & (sides_continued < 2) & !belongs;
    }
    put(mixed ? 0.0f : place.value, to, span, first);
}
