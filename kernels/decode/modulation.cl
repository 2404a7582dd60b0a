// Finds pixels that are lit from two places, as by a reflection. Such light adds up under coarse
// patterns and partly cancels under fine ones, so it lowers the modulation ratio: the finest fringes'
// amplitude over that of the coarse patterns. The ratio is set to zero if contrasts or phases differ
// that a single source would make equal.

#define MIXED_CONTRAST_SHARE 0.7f
// The differences that noise explains, in its standard deviations.
#define CONTRAST_NOISES 2.5f
#define MIXED_RESIDUAL_CYCLES 0.08f

#if GRAY_BITS > 0 && IS_PLAIN_GRAY

// The bits' contrast, or zero if one that is clear of its edges has much less.
INLINE floats steady_gray_contrast(__global const SAMPLE *pixel, Noise noise, floats position_px) {
    const floats mean = gray_mean(pixel), stripes = (position_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX);
    floats strongest = 0.0f, weakest = INFINITY;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const float between_edges = (float)(2 << (GRAY_BITS - 1 - bit));
        const floats from_edge_px = fabs(wrapped(stripes / between_edges - 0.5f)) * (between_edges * STRIPE_PX);
        const floats contrast = fabs(gray_difference(pixel, bit, mean));
        strongest = max_of(strongest, contrast);
        weakest = from_edge_px > 0.2f * FINEST_PERIOD_PX ? min_of(weakest, contrast) : weakest;
    }
    const floats difference_noise = sqrt((GRAY_INVERSES ? 2.0f : 4.0f) * variance_at(noise, mean));
    return weakest + CONTRAST_NOISES * difference_noise < MIXED_CONTRAST_SHARE * strongest ? 0.0f : strongest;
}

#endif

#if PHASE_GROUPS > 0

// Where no pattern is coarse, the mean light stands in for one: it too holds all that other surfaces add.
INLINE floats coarse_modulation(__global const SAMPLE *pixel, Noise noise, const Fringes *fringes, floats position_px) {
#if GRAY_BITS > 0 && IS_PLAIN_GRAY
    return 0.5f * steady_gray_contrast(pixel, noise, position_px);
#elif GRAY_BITS == 0 && SINGLES == 0
    return sqrt(fringes->squared_amplitudes[0]);
#elif defined(WHITE_FRAME)
    return 0.5f * (sample(pixel, WHITE_FRAME) - sample(pixel, BLACK_FRAME));
#else
    return fringes->mean;
#endif
}

INLINE ints fringes_agree(const Fringes *fringes, floats snr, floats position_px) {
    ints mixed = 0;
    UNROLL for (int group = 1; group < PHASE_GROUPS; group++) {
        // Blur only ever weakens the finer group.
        const floats finer = fringes->squared_amplitudes[group], coarser = fringes->squared_amplitudes[group - 1];
        mixed |= coarser * (snr + 4.0f * CONTRAST_NOISES) < MIXED_CONTRAST_SHARE * finer * snr;
    }
    UNROLL for (int level = 0; level < LEVELS; level++) mixed |=
        fabs(wrapped(level_cycles(fringes, level) - position_px * (1.0f / LEVEL_PERIOD_PX[level])))
        > MIXED_RESIDUAL_CYCLES;
    return !mixed;
}

#endif
