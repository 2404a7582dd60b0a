// Reads fringes, and climbs down the ladder of periods from a rough position to the exact one.

// Blur and noise carry codes a little beyond the projector's edge, which is at -0.5.
INLINE ints on_projector(floats position_px) { return (position_px >= -1.0f) & (position_px <= EXTENT_PX); }

#if PHASE_GROUPS > 0

// Of two readings of a code near the projector's edge, one must fit this much better.
#define CLEARLY_BETTER 0.3f

typedef struct {
    floats turns[PHASE_GROUPS], squared_amplitudes[PHASE_GROUPS];
    // These three are the finest group's.
    floats amplitude, level, peak;
} Fringes;

typedef struct {
    floats position_px;
    // The worst rung's miss, as a share of what it may be.
    floats strain;
} Descent;

// atan2(y, x) / 2pi, within 3e-7, by a minimax polynomial: several times faster than the built-in.
INLINE floats angle_turns(floats y, floats x) {
    const floats ax = fabs(x), ay = fabs(y);
    const floats t = lesser(ax, ay) / greater(greater(ax, ay), (floats)1e-9f), t2 = t * t;
    floats turns = t * (1.591513174e-1f + t2 * (-5.293856669e-2f + t2 * (3.080290354e-2f
        + t2 * (-1.852983855e-2f + t2 * (8.379071981e-3f + t2 * -1.865152138e-3f)))));
    turns = ay > ax ? 0.25f - turns : turns;
    turns = x < 0.0f ? 0.5f - turns : turns;
    return y < 0.0f ? -turns : turns;
}

INLINE void read_fringes(__global const SAMPLE *pixel, Fringes *fringes) {
    UNROLL for (int group = 0; group < PHASE_GROUPS; group++) {
        floats x = 0.0f, y = 0.0f, sum = 0.0f, peak = 0.0f;
        UNROLL for (int k = 0; k < MAX_STEPS; k++) {
            if (k >= PHASE_STEPS[group]) continue;
            const int frame = PHASE_FIRST[group] + k;
            const floats value = sample(pixel, frame);
            x += value * COS_WEIGHT[frame];
            y += value * SIN_WEIGHT[frame];
            sum += value;
            peak = greater(peak, value);
        }
        fringes->turns[group] = angle_turns(y, x);
        fringes->squared_amplitudes[group] = x * x + y * y;
        if (group == PHASE_GROUPS - 1) {
            fringes->amplitude = sqrt(fringes->squared_amplitudes[group]);
            fringes->level = sum * (1.0f / PHASE_STEPS[group]);
            fringes->peak = peak;
        }
    }
}

INLINE floats rung_turns(const Fringes *fringes, int rung) {
    floats turns = 0.0f;
    UNROLL for (int group = 0; group < PHASE_GROUPS; group++) {
        const int factor = RUNG_FACTORS[rung * PHASE_GROUPS + group];
        if (factor != 0) turns += (float)factor * fringes->turns[group];
    }
    return turns;
}

INLINE Descent descend(const Fringes *fringes, int first_rung, floats position_px) {
    floats strain = 0.0f;
    UNROLL for (int rung = first_rung; rung < RUNGS; rung++) {
        const floats miss = wrapped(rung_turns(fringes, rung) - position_px * (1.0f / RUNG_PERIOD_PX[rung]));
        strain = greater(strain, fabs(miss) * (1.0f / RUNG_MAX_MISS[rung]));
        position_px += miss * (RUNG_WEIGHT[rung] * RUNG_PERIOD_PX[rung]);
    }
    const Descent descent = {position_px, strain};
    return descent;
}

INLINE ints holds(Descent descent) { return (descent.strain <= 1.0f) & on_projector(descent.position_px); }

#if GRAY_BITS > 0
// The position from a rough one in the Gray stripe about `centre_px`, or NaN.
INLINE floats unwrap_from(const Fringes *fringes, floats centre_px, floats rough_px) {
    const Descent descent = descend(fringes, 0, rough_px);
    // An offset can make the first or last stripe run on into the next period.
    const floats stripe = (centre_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX);
    const ints also_fits_before = (stripe < 1.0f) & (descent.position_px - RUNG_PERIOD_PX[0] > -0.5f);
    const ints also_fits_after =
        (stripe > (1 << GRAY_BITS) - 1.0f) & (descent.position_px + RUNG_PERIOD_PX[0] < EXTENT_PX - 0.5f);
    return (holds(descent) & !(also_fits_before | also_fits_after)) ? descent.position_px : NAN;
}
#endif

// The position from fringes alone, or NaN.
INLINE floats unwrap(const Fringes *fringes) {
    const float middle_px = 0.5f * (EXTENT_PX - 1.0f), span_px = RUNG_PERIOD_PX[0];
    const floats offset_px = span_px * wrapped(rung_turns(fringes, 0) - middle_px / span_px);
    const Descent near = descend(fringes, 1, middle_px + offset_px);
    const floats position_px = holds(near) ? near.position_px : NAN;

    // Where the coarsest period barely spans the projector, noise carries a code from one edge to
    // the other. The finer rungs then fit that other edge better, or alone.
    const float slack_px = RUNGS > 1 ? 0.5f * RUNG_PERIOD_PX[RUNGS > 1 ? 1 : 0] : 1.0f;
    if (!ANY(span_px - fabs(offset_px) < 0.5f * EXTENT_PX + slack_px)) return position_px;
    const Descent far = descend(fringes, 1, middle_px + (offset_px > 0.0f ? offset_px - span_px : offset_px + span_px));
    const ints far_wins = holds(far) & (!holds(near) | (far.strain + CLEARLY_BETTER < near.strain));
    const ints near_wins = !holds(far) | (near.strain + CLEARLY_BETTER < far.strain);
    return far_wins ? far.position_px : (near_wins ? position_px : NAN);
}

#endif
