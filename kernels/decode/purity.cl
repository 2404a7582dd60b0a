// Light from two places adds under some patterns and cancels under others. A pixel's purity is its
// finest fringes' amplitude over that of its coarse patterns, which such light lowers; and zero if
// contrasts or phases differ that would otherwise be equal.

#define MIXED_CONTRAST_SHARE 0.7f
// The differences that noise explains, in its standard deviations.
#define CONTRAST_NOISES 2.5f
#define MIXED_MISS_TURNS 0.08f

#if GRAY_BITS > 0

// The bits' contrast, or zero if one that is clear of its edges has much less.
INLINE floats steady_gray_contrast(__global const SAMPLE *pixel, Noise noise, floats position_px) {
    const floats level = gray_level(pixel), stripes = (position_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX);
    floats strongest = 0.0f, weakest = INFINITY;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const float between_edges = (float)(2 << (GRAY_BITS - 1 - bit));
        const floats from_edge_px = fabs(wrapped(stripes / between_edges - 0.5f)) * (between_edges * STRIPE_PX);
        const floats strength = fabs(gray_difference(pixel, bit, level));
        strongest = greater(strongest, strength);
        weakest = from_edge_px > 0.2f * FINEST_PERIOD_PX ? lesser(weakest, strength) : weakest;
    }
    const floats difference_noise = sqrt((GRAY_INVERSES ? 2.0f : 4.0f) * variance_at(noise, level));
    return weakest + CONTRAST_NOISES * difference_noise < MIXED_CONTRAST_SHARE * strongest ? 0.0f : strongest;
}

#endif

#if PHASE_GROUPS > 0

INLINE ints fringes_agree(const Fringes *fringes, floats snr, floats position_px) {
    ints mixed = 0;
    UNROLL for (int group = 1; group < PHASE_GROUPS; group++) {
        // Blur only ever weakens the finer group.
        const floats finer = fringes->squared_amplitudes[group], coarser = fringes->squared_amplitudes[group - 1];
        mixed |= coarser * (snr + 4.0f * CONTRAST_NOISES) < MIXED_CONTRAST_SHARE * finer * snr;
    }
    UNROLL for (int rung = 0; rung < RUNGS; rung++)
        mixed |= fabs(wrapped(rung_turns(fringes, rung) - position_px * (1.0f / RUNG_PERIOD_PX[rung]))) > MIXED_MISS_TURNS;
    return !mixed;
}

#endif
