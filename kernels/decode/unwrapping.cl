// Temporal phase unwrapping. The coarsest pattern gives a rough position in the projector. Each finer
// level refines it, and the position so far tells which of that level's periods the pixel is in.

// Blur and noise carry codes a little beyond the projector's edge, which is at -0.5.
INLINE ints on_projector(floats position_px) { return (position_px >= -1.0f) & (position_px <= EXTENT_PX); }

#if PHASE_GROUPS > 0

// Of two readings of a code near the projector's edge, one must fit this much better.
#define CLEARLY_BETTER 0.3f

typedef struct {
    floats position_px;
    // The largest of the levels' residuals, each as a share of its limit.
    floats worst_residual;
} Unwrapped;

INLINE floats level_cycles(const Fringes *fringes, int level) {
    floats cycles = 0.0f;
    UNROLL for (int group = 0; group < PHASE_GROUPS; group++) {
        const int factor = LEVEL_FACTORS[level * PHASE_GROUPS + group];
        if (factor != 0) cycles += (float)factor * fringes->cycles[group];
    }
    return cycles;
}

INLINE Unwrapped unwrap_levels(const Fringes *fringes, int first_level, floats position_px) {
    floats worst_residual = 0.0f;
    UNROLL for (int level = first_level; level < LEVELS; level++) {
        const floats residual = wrapped(level_cycles(fringes, level) - position_px * (1.0f / LEVEL_PERIOD_PX[level]));
        worst_residual = max_of(worst_residual, fabs(residual) * (1.0f / LEVEL_MAX_RESIDUAL[level]));
        position_px += residual * (LEVEL_WEIGHT[level] * LEVEL_PERIOD_PX[level]);
    }
    const Unwrapped unwrapped = {position_px, worst_residual};
    return unwrapped;
}

INLINE ints is_consistent(Unwrapped unwrapped) {
    return (unwrapped.worst_residual <= 1.0f) & on_projector(unwrapped.position_px);
}

#if GRAY_BITS > 0
// The position from a rough one in the Gray stripe about `centre_px`, or NaN.
INLINE floats unwrap_from(const Fringes *fringes, floats centre_px, floats rough_px) {
    const Unwrapped unwrapped = unwrap_levels(fringes, 0, rough_px);
    // An offset can make the first or last stripe run on into the next period.
    const floats stripe = (centre_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX);
    const ints also_fits_before = (stripe < 1.0f) & (unwrapped.position_px - LEVEL_PERIOD_PX[0] > -0.5f);
    const ints also_fits_after =
        (stripe > (1 << GRAY_BITS) - 1.0f) & (unwrapped.position_px + LEVEL_PERIOD_PX[0] < EXTENT_PX - 0.5f);
    return (is_consistent(unwrapped) & !(also_fits_before | also_fits_after)) ? unwrapped.position_px : NAN;
}
#elif SINGLES == 0
// The position from fringes alone, or NaN. The projector's outermost half pixel can be ambiguous.
INLINE floats unwrap(const Fringes *fringes) {
    const float middle_px = 0.5f * (EXTENT_PX - 1.0f), span_px = LEVEL_PERIOD_PX[0];
    const floats offset_px = span_px * wrapped(level_cycles(fringes, 0) - middle_px / span_px);
    const Unwrapped near = unwrap_levels(fringes, 1, middle_px + offset_px);
    const floats position_px = is_consistent(near) ? near.position_px : NAN;

    // Where the coarsest period barely spans the projector, noise carries a code from one edge to
    // the other. The finer levels then fit that other edge better, or alone.
    const float slack_px = LEVELS > 1 ? 0.5f * LEVEL_PERIOD_PX[LEVELS > 1 ? 1 : 0] : 1.0f;
    if (!ANY(span_px - fabs(offset_px) < 0.5f * EXTENT_PX + slack_px)) return position_px;
    const Unwrapped far =
        unwrap_levels(fringes, 1, middle_px + (offset_px > 0.0f ? offset_px - span_px : offset_px + span_px));
    const ints far_wins =
        is_consistent(far) & (!is_consistent(near) | (far.worst_residual + CLEARLY_BETTER < near.worst_residual));
    const ints near_wins = !is_consistent(far) | (near.worst_residual + CLEARLY_BETTER < far.worst_residual);
    return far_wins ? far.position_px : (near_wins ? position_px : NAN);
}
#endif

#endif
