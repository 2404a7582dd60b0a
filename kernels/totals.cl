// What the kernels count for the capture's verdict. The host's `verdict` module says what each number
// means, and judges them.

typedef struct {
    int usable, inconsistent, far_residual, unsteady, white_below_black, white_too_dark, unpaired;
    int texture_edges, moved_edges;
    int gray_edges, opposed_edges, skipping_edges;
    int offset_samples, offset[2];
    int fit_samples, fit_residual[3][2];
    int bit_edges[16], bit_jumps[16];
} FrameEvidence;

typedef struct {
    int points, inverse_depth, facing_away, beside_projector;
    int just_beside, inverted_at_border, inverted_beside;
    int with_other_axis, contradicted;
    int outside_volume;
    int residual, position, position_squared, residual_by_position;
    int line_edges, seen_edges, reversed_edges;
} GeometryEvidence;

typedef struct {
    int reasons[16];
    GeometryEvidence geometry;
    FrameEvidence acquisitions[10];
} Totals;

// The evidence comes from about this many pixels, in runs that are spread over the image.
#define SAMPLED_PIXELS 40000.0f

INLINE bool is_sampled(Span span, int first) {
    // Multiples of the golden ratio spread evenly, and line up with no image width.
    const uint place = (uint)(first / RUN_PIXELS) * 0x9E3779B9u;
    return (float)place * span.pixels < SAMPLED_PIXELS * 0x1p32f;
}

INLINE void add_ints(volatile __global int *total, ints values) {
#if LANES == 1
    const int sum = values;
#else
    const int8 eight = values.lo + values.hi;
    const int4 four = eight.lo + eight.hi;
    const int sum = four.x + four.y + four.z + four.w;
#endif
    if (sum != 0) atomic_add(total, sum);
}

INLINE void add_count(volatile __global int *total, ints mask) { add_ints(total, mask & 1); }

// Atomic sums are whole numbers, so fractions are counted in units of 1 / FIXED_POINT_ONE.
INLINE void add_fraction(volatile __global int *total, ints mask, floats value) {
    const floats bounded = max_of(min_of(mask ? value : 0.0f, (floats)16.0f), (floats)-16.0f);
    add_ints(total, WIDE(convert_int)(bounded * FIXED_POINT_ONE));
}
