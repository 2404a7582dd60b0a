// Whether a pixel's samples look like light from two places. Such light adds under some patterns and
// cancels under others, so contrasts differ that would otherwise be equal.

#define MIXED_CONTRAST_SHARE 0.7f
#define MIXED_MISS_TURNS 0.08f

#if GRAY_BITS > 0

INLINE ints gray_looks_mixed(__global const SAMPLE *pixel, floats position_px) {
    const floats level = gray_level(pixel), stripes = (position_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX);
    floats strongest = 0.0f, weakest = INFINITY;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const float between_edges = (float)(2 << (GRAY_BITS - 1 - bit));
        const floats from_edge_px = fabs(wrapped(stripes / between_edges - 0.5f)) * (between_edges * STRIPE_PX);
        const floats strength = fabs(gray_difference(pixel, bit, level));
        strongest = greater(strongest, strength);
        // Blur weakens any bit near its own edge.
        weakest = from_edge_px > 0.25f * FINEST_PERIOD_PX ? lesser(weakest, strength) : weakest;
    }
    return weakest < MIXED_CONTRAST_SHARE * strongest;
}

#endif

#if PHASE_GROUPS > 0

INLINE ints fringes_look_mixed(const Fringes *fringes, floats position_px) {
    ints mixed = 0;
    UNROLL for (int group = 1; group < PHASE_GROUPS; group++) {
        // Blur only ever weakens the finer group.
        const floats finer = fringes->squared_amplitudes[group], coarser = fringes->squared_amplitudes[group - 1];
        mixed |= coarser < MIXED_CONTRAST_SHARE * finer;
    }
    UNROLL for (int rung = 0; rung < RUNGS; rung++)
        mixed |= fabs(wrapped(rung_turns(fringes, rung) - position_px * (1.0f / RUNG_PERIOD_PX[rung]))) > MIXED_MISS_TURNS;
    return mixed;
}

#endif
