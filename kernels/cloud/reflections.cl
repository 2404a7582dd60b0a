// Drops pixels whose light came, wholly or in part, by way of a shiny surface.

typedef struct {
    // A short step in the image towards the projector, and the baseline over the angle of that step.
    int step_right, step_down;
    float baseline_per_step_m;
    // The projector's z.
    float projector_ahead_m;
    // A ripple's neighbours are this far apart, and lie within this much nearness of its surface.
    int ripple_spacing_px;
    float ripple_limit;
} Baseline;

#define RIPPLE_RINGS 6
#define RIPPLE_TOLERANCE_PX 0.6f
#define MIN_RIPPLE_PAIRS 4.0f
// Noise turns a surface that the light only grazes this far away from it.
#define GRAZING 0.3f

// A mirror reverses the codes, which makes a surface that has its back to the projector.
INLINE ints faces_away(Place place, Baseline baseline) {
    const floats ahead = beside(place, baseline.step_right, baseline.step_down);
    const floats behind = beside(place, -baseline.step_right, -baseline.step_down);
    const floats limit = (1.0f + GRAZING - place.nearness * baseline.projector_ahead_m) / baseline.baseline_per_step_m;
    // An edge looks the same, but on one side only.
    const ints away_ahead = ahead - place.nearness > limit, away_behind = (behind > 0.0f) & (place.nearness - behind > limit);
    return (away_ahead & (away_behind | (behind == 0.0f))) | (away_behind & (ahead == 0.0f));
}

// Reflected fringes beat with the direct ones, and ripple the surface about its true place.
INLINE ints ripples(Place place, Baseline baseline, Scale scale) {
    floats sum = 0.0f, pairs = 0.0f;
    for (int ring = 1; ring <= RIPPLE_RINGS; ring++) {
        UNROLL for (int line = 0; line < 4; line++) {
            const int distance = ring * baseline.ripple_spacing_px;
            const floats miss = bend(place, distance * LINE_RIGHT[line], distance * LINE_DOWN[line]);
            const ints same_surface = fabs(miss) < baseline.ripple_limit;
            sum += same_surface ? miss : 0.0f;
            pairs += same_surface ? (floats)1.0f : (floats)0.0f;
        }
    }
    return (pairs < MIN_RIPPLE_PAIRS) | (fabs(sum) > pairs * (RIPPLE_TOLERANCE_PX * scale.projector_px + 2.0f * scale.noise_floor));
}

__kernel void drop_reflections(Span span, __global const float *restrict from, __global float *restrict to, Scale scale,
                               Baseline baseline, __global const float *restrict mixtures) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const Place place = place_in(from, span, first);
    ints reflected = faces_away(place, baseline);
    // Matt walls mix light too and do no harm, and real shapes ripple: it takes both signs.
    const ints mixed = (LOAD(mixtures + first) > 0.0f) & (place.nearness > 0.0f);
    if (ANY(mixed)) reflected |= mixed & ripples(place, baseline, scale);
    put(reflected ? 0.0f : place.nearness, to, span, first);
}
