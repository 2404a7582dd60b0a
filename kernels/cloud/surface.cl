// A point always lies on its pixel's ray, so the filters work on one number a pixel: its nearness,
// 1/z. Planes are linear in it, and a code's noise is the same at any distance. A pixel without a
// point has zero, which is far from every neighbour; so has a margin of rows around the image.

// How lengths and noise show in nearness.
typedef struct {
    // The angle of one pixel. A surface at 45 degrees changes by this share from pixel to pixel.
    float pixel_rad;
    // What one pixel of the projector is worth.
    float projector_px;
    // The standard deviation is the first plus the second over the signal-to-noise ratio.
    float noise_floor, noise_at_unit_snr;
} Scale;

// Stands in where a pixel's own ratio is not at hand.
#define MODEST_SNR 20.0f

// A work-item's pixels in an image with margins: of nearness, unless a name says otherwise.
typedef struct {
    __global const float *at;
    floats value;
    ints column;
    int width;
} Place;

INLINE Place place_in(__global const float *image, Span span, int first) {
    Place place;
    place.at = image + span.margin + first;
    place.value = LOAD(place.at);
    place.width = span.width;
    place.column = first % span.width + LANE_NUMBERS;
    if (span.width < LANES) place.column %= span.width;
    place.column = place.column < span.width ? place.column : place.column - span.width;
    return place;
}

INLINE floats beside(Place place, int right, int down) {
    const floats value = LOAD(place.at + down * place.width + right);
    if (right == 0) return value;
    return (right < 0 ? place.column + right >= 0 : place.column + right < place.width) ? value : 0.0f;
}

// How far the middle of two opposite neighbours lies from the pixel: nothing on a plane of any
// slope, and half the step beside an edge.
INLINE floats bend(Place place, int right, int down) {
    return 0.5f * (beside(place, right, down) + beside(place, -right, -down)) - place.value;
}

INLINE floats noise_at(Scale scale, floats snr) { return scale.noise_floor + scale.noise_at_unit_snr / greater(snr, (floats)4.0f); }

// The bend that noise and a curved surface explain.
INLINE floats bend_limit(Scale scale, floats nearness, floats snr) {
    return lesser(0.5f * scale.pixel_rad * nearness + 5.0f * noise_at(scale, snr), 0.25f * nearness);
}

// 1 without a bend, falling smoothly to 0 at the limit, so that rounding cannot tip a result.
INLINE floats trust(floats bend, floats per_limit) {
    const floats share = bend * per_limit, room = 1.0f - share * share;
    return room > 0.0f ? room * room : 0.0f;
}

INLINE void put(floats value, __global float *nearness, Span span, int first) { STORE(value, nearness + span.margin + first); }

// Along the rows, the columns and both diagonals.
__constant int LINE_RIGHT[] = {1, 0, 1, -1};
__constant int LINE_DOWN[] = {0, 1, 1, 1};

// The kernels that walk along a row take this many pixels each.
#define RUN_PIXELS 64
