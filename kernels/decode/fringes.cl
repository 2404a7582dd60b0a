// Fits a sine to each group's frames.

#if PHASE_GROUPS > 0

#define FINEST (PHASE_GROUPS - 1)

typedef struct {
    floats cycles[PHASE_GROUPS], squared_amplitudes[PHASE_GROUPS];
    // These are the finest group's. The deviation is the noise of its amplitude.
    floats amplitude, deviation, mean;
    ints is_clipped;
    // The greatest of all groups' amplitudes, and how far their means lie apart: zero if one clips.
    floats max_amplitude, mean_spread;
} Fringes;

// atan2(y, x) / 2pi, within 3e-7, by a minimax polynomial: several times faster than the built-in.
INLINE floats angle_cycles(floats y, floats x) {
    const floats ax = fabs(x), ay = fabs(y);
    const floats t = min_of(ax, ay) / max_of(max_of(ax, ay), (floats)1e-9f), t2 = t * t;
    floats cycles = t
                    * (1.591513174e-1f
                       + t2
                             * (-5.293856669e-2f
                                + t2
                                      * (3.080290354e-2f
                                         + t2 * (-1.852983855e-2f + t2 * (8.379071981e-3f + t2 * -1.865152138e-3f)))));
    cycles = ay > ax ? 0.25f - cycles : cycles;
    cycles = x < 0.0f ? 0.5f - cycles : cycles;
    return y < 0.0f ? -cycles : cycles;
}

INLINE floats sin_cycles(floats cycles) { return cos_cycles(cycles - 0.25f); }

INLINE floats without_phase_error(floats cycles, int group, PhaseError error) {
    if (error.harmonics[0] == 0.0f) return cycles;
    const floats ripple = (float)PHASE_STEPS[group] * (cycles + PHASE_START_CYCLES[group]);
    const floats twice_cosine = 2.0f * cos_cycles(ripple);
    floats sine = sin_cycles(ripple), last_sine = 0.0f;
    UNROLL for (int harmonic = 0; harmonic < HARMONICS; harmonic++) {
        cycles -= error.harmonics[harmonic] * sine;
        const floats next_sine = twice_cosine * sine - last_sine;
        last_sine = sine;
        sine = next_sine;
    }
    return cycles;
}

INLINE void read_fringes(__global const SAMPLE *pixel, Noise noise, Fringes *fringes) {
    floats max_squared_amplitude = 0.0f, min_mean = INFINITY, max_mean = 0.0f, max_peak = 0.0f;
    UNROLL for (int group = 0; group < PHASE_GROUPS; group++) {
        floats x = 0.0f, y = 0.0f, sum = 0.0f, peak = 0.0f;
        UNROLL for (int k = 0; k < MAX_STEPS; k++) {
            if (k >= PHASE_STEPS[group]) continue;
            const int frame = PHASE_FIRST[group] + k;
            const floats value = sample(pixel, frame);
            x += value * COS_WEIGHT[frame];
            y += value * SIN_WEIGHT[frame];
            sum += value;
            peak = max_of(peak, value);
        }
        fringes->cycles[group] = without_phase_error(angle_cycles(y, x), group, noise.phase_errors[group]);
        fringes->squared_amplitudes[group] = x * x + y * y;
        const floats mean = sum * (1.0f / PHASE_STEPS[group]);
        max_squared_amplitude = max_of(max_squared_amplitude, fringes->squared_amplitudes[group]);
        min_mean = min_of(min_mean, mean);
        max_mean = max_of(max_mean, mean);
        max_peak = max_of(max_peak, peak);
        if (group == FINEST) {
            fringes->amplitude = sqrt(fringes->squared_amplitudes[group]);
            fringes->deviation = sqrt(2.0f / PHASE_STEPS[group] * variance_at(noise, mean));
            fringes->mean = mean;
            fringes->is_clipped = peak >= noise.clip_level;
        }
    }
    fringes->max_amplitude = sqrt(max_squared_amplitude);
    fringes->mean_spread = max_peak < noise.clip_level ? max_mean - min_mean : 0.0f;
}

// Every group shows the same mean light, so means that differ by more than this share of the amplitude,
// and their noise, show that the scene or the light changed between the groups.
INLINE ints is_unsteady(const Fringes *fringes, float share) {
    return fringes->mean_spread > share * fringes->max_amplitude + 4.0f * fringes->deviation;
}

#endif
