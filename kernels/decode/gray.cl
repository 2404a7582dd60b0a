// Reads a Gray code by halving an interval, bit by bit. Binary and XOR codes are first turned into Gray code.

#if GRAY_BITS > 0

// A bit with less than this share of the pixel's best contrast is not trusted.
#if IS_PLAIN_GRAY
#define WEAK_SHARE 0.12f
#else
// Many frames change at one edge, and a threshold that is slightly off reads them as a distant code.
#define WEAK_SHARE 0.25f
#endif
// A weak bit is harmless at its own edge, where either reading gives nearly the same place. That
// edge may be this many cells away, or within this share of the widest cell.
#define WEAK_REACH_CELLS 1.5f
#define WEAK_REACH_SHARE 0.25f

typedef struct {
    // Each Gray bit's contrast, positive for a one.
    floats differences[GRAY_BITS];
    floats mean, contrast;
    // The greatest of the frames' contrasts, and their noise.
    floats strongest, deviation;
    // Whether other evidence vouches for the weak bits.
    ints is_confirmed;
} GrayBits;

typedef struct {
    floats stripe_centre_px;
    // Placed between the two nearest edges by their bits' contrast.
    floats position_px;
    ints readable;
    // Whether the best bit stands well clear of the noise, which a shadow's never does.
    ints distinct;
} GrayCode;

// Half-way between a bright bit and a dark one.
INLINE floats gray_mean(__global const SAMPLE *pixel) {
#if GRAY_MEAN_COUNT > 0
    return mean_of(pixel, GRAY_MEAN_FIRST, GRAY_MEAN_COUNT);
#else
    return 0.5f * (sample(pixel, WHITE_FRAME) + sample(pixel, BLACK_FRAME));
#endif
}

// How much brighter the bit's frame is than its inverse is, or would be.
INLINE floats gray_difference(__global const SAMPLE *pixel, int bit, floats mean) {
#if GRAY_INVERSES
    return sample(pixel, GRAY_FIRST + 2 * bit) - sample(pixel, GRAY_FIRST + 2 * bit + 1);
#else
    return 2.0f * (sample(pixel, GRAY_FIRST + bit) - mean);
#endif
}

// Two bits' exclusive or, which is as weak as the weaker of them.
INLINE floats exclusive_or(floats a, floats b) {
    const floats weaker = min_of(fabs(a), fabs(b));
    return a * b < 0.0f ? weaker : -weaker;
}

INLINE void read_bits(__global const SAMPLE *pixel, Noise noise, GrayBits *bits) {
    bits->mean = gray_mean(pixel);
    bits->deviation = sqrt((GRAY_INVERSES ? 2.0f : 6.0f) * variance_at(noise, bits->mean));
    bits->strongest = 0.0f;
    bits->is_confirmed = 0;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        bits->differences[bit] = gray_difference(pixel, bit, bits->mean);
        bits->strongest = max_of(bits->strongest, fabs(bits->differences[bit]));
    }
#ifdef WHITE_FRAME
    bits->contrast = sample(pixel, WHITE_FRAME) - sample(pixel, BLACK_FRAME);
#else
    bits->contrast = bits->strongest;
#endif
#ifdef XOR_BIT
    // At an edge of the finest stripes all frames are weak at once.
    if (!GRAY_INVERSES) bits->strongest = max_of(bits->strongest, 0.4f * bits->contrast);
    UNROLL for (int bit = 0; bit < XOR_BIT; bit++) bits->differences[bit] =
        exclusive_or(bits->differences[bit], bits->differences[XOR_BIT]);
#endif
#if IS_BINARY
    UNROLL for (int bit = GRAY_BITS - 1; bit > 0; bit--) bits->differences[bit] =
        exclusive_or(bits->differences[bit], bits->differences[bit - 1]);
#endif
    // Counted from the other end, a Gray code differs only in its first bit.
    if (IS_REVERSED) bits->differences[0] = -bits->differences[0];
}

INLINE floats weak_below(const GrayBits *bits) {
    return max_of(WEAK_SHARE * bits->strongest, min_of(2.5f * bits->deviation, 0.4f * bits->contrast));
}

INLINE GrayCode gray_code(const GrayBits *bits, Noise noise) {
    GrayCode code;
    const floats strongest = bits->strongest, weak = weak_below(bits);
    code.distinct = (strongest >= MIN_LIT_SNR * bits->deviation) & (bits->contrast >= noise.min_amplitude);

    // Positions are in stripes. The cell is the interval as the last strong bit left it, so bits
    // too fine for the camera only leave it wider.
    floats start = 0.0f, start_contrast = strongest, end_contrast = strongest;
    floats cell_start = 0.0f, cell_width = (float)(1 << GRAY_BITS), before = 1.0f, after = 1.0f;
    floats lowest_weak_edge = INFINITY, highest_weak_edge = -INFINITY;
    ints upper_half = 0;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const float half_width = (float)(1 << (GRAY_BITS - 1 - bit));
        const floats difference = bits->differences[bit];
        const floats contrast = fabs(difference), edge = start + half_width;
        upper_half ^= difference > 0.0f;
        start = upper_half ? edge : start;
        start_contrast = upper_half ? contrast : start_contrast;
        end_contrast = upper_half ? end_contrast : contrast;

        const ints strong = contrast > weak;
        cell_start = strong ? start : cell_start;
        cell_width = strong ? (floats)half_width : cell_width;
        before = strong ? start_contrast : before;
        after = strong ? end_contrast : after;
        lowest_weak_edge = strong ? lowest_weak_edge : min_of(lowest_weak_edge, edge);
        highest_weak_edge = strong ? highest_weak_edge : max_of(highest_weak_edge, edge);
    }
    const floats position = cell_start + cell_width * before / (before + after);
    const floats reach = max_of(position - lowest_weak_edge, highest_weak_edge - position);
    const float max_cell = GRAY_MAX_CELL_PX / STRIPE_PX;
    const ints weak_bits_harmless = (reach <= WEAK_REACH_CELLS * cell_width) | (reach <= WEAK_REACH_SHARE * max_cell);
    code.readable = (weak_bits_harmless | bits->is_confirmed) & (cell_width < 1.001f * max_cell);
    code.position_px = GRAY_ORIGIN_PX + STRIPE_PX * position;
    code.stripe_centre_px = GRAY_ORIGIN_PX + STRIPE_PX * (start + 0.5f);
    return code;
}

INLINE GrayCode read_gray(__global const SAMPLE *pixel, Noise noise) {
    GrayBits bits;
    read_bits(pixel, noise, &bits);
    return gray_code(&bits, noise);
}

#endif
