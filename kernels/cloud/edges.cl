// Drops pixels that straddle an edge: their codes mix two surfaces, and continue neither.

__kernel void drop_mixed_edges(Span span, __global const float *restrict from, __global float *restrict to, Scale scale,
                               __global const float *restrict snrs, float tolerance_px) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const Place place = place_in(from, span, first);
    // Twice the standard deviation of a pixel's miss.
    const floats limit = tolerance_px * scale.projector_px + 5.0f * noise_at(scale, LOAD(snrs + first));
    ints mixed = 0;
    UNROLL for (int line = 0; line < 2; line++) {
        ints tested = 0, continues = 0;
        UNROLL for (int side = -1; side <= 1; side += 2) {
            const int right = side * LINE_RIGHT[line], down = side * LINE_DOWN[line];
            const floats next = beside(place, right, down), beyond = beside(place, 2 * right, 2 * down);
            tested |= (next > 0.0f) & (beyond > 0.0f);
            continues |= fabs(2.0f * next - beyond - place.nearness) < limit;
        }
        mixed |= tested & !continues;
    }
    put(mixed ? 0.0f : place.nearness, to, span, first);
}
