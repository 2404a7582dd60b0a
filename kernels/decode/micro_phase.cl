// Micro phase shifting. Each single frame shows the cosine of its own phase, with the finest group's mean
// and amplitude. Of that group's periods, the pixel lies in the one where those cosines fit best.

#if SINGLES > 0

// The best period may miss each frame by this share of the amplitude, beside the noise. Periods blur unalike.
#define MAX_SINGLE_MISFIT 0.2f
// The second best must miss by this many times as much, in squares, and by so many of the noise's variances more.
#define RIVAL_RATIO 2.5f
#define RIVAL_VARIANCES 10.0f
// However small the noise, a frame is not known better than this.
#define MIN_SINGLE_DEVIATION 0.02f

// Where a frame's phase has the cosine c and sine s, its squared misfit over all pixels that were added is
// squares + c (c cc + s cs - 2 vc) + s (s ss - 2 vs).
typedef struct {
    floats cc[SINGLES], cs[SINGLES], ss[SINGLES], vc[SINGLES], vs[SINGLES];
    floats squares, pixels;
} Singles;

// A frame's cosine, without the second harmonic that three steps show as an error of their phase.
INLINE floats single_cosine(__global const SAMPLE *pixel, Noise noise, const Fringes *fringes, int single) {
    const float harmonic = FINEST_STEPS == 3 ? -2.0f * M_PI_F * noise.phase_errors[FINEST].harmonics[0] : 0.0f;
    const floats ripple = 1.0f + harmonic * cos_cycles(3.0f * (fringes->cycles[FINEST] + PHASE_START_CYCLES[FINEST]));
    const floats light = (sample(pixel, SINGLE_FRAME[single]) - fringes->mean) * ripple / fringes->amplitude;
    // The root of light = c + harmonic (2 c^2 - 1).
    return 2.0f * (light + harmonic) / (1.0f + sqrt(max_of(1.0f + 8.0f * harmonic * (light + harmonic), (floats)0.0f)));
}

// Adds a pixel that lies `ahead_px` farther along the projector, where `counts`.
INLINE void add_singles(Singles *singles, __global const SAMPLE *pixel, Noise noise, const Fringes *fringes,
                        floats ahead_px, ints counts) {
    UNROLL for (int single = 0; single < SINGLES; single++) {
        const floats ahead_cycles = ahead_px * (1.0f / SINGLE_PERIOD_PX[single]);
        const floats value = counts ? single_cosine(pixel, noise, fringes, single) : 0.0f;
        const floats c = counts ? cos_cycles(ahead_cycles) : 0.0f, s = counts ? -sin_cycles(ahead_cycles) : 0.0f;
        singles->cc[single] += c * c, singles->cs[single] += 2.0f * c * s, singles->ss[single] += s * s;
        singles->vc[single] += value * c, singles->vs[single] += value * s;
        singles->squares += value * value;
    }
    singles->pixels += counts ? (floats)1.0f : (floats)0.0f;
}

// Starts with the pixel's own frames, and tells whether one of them clips.
INLINE ints start_singles(Singles *singles, __global const SAMPLE *pixel, Noise noise, const Fringes *fringes) {
    const Singles none = {0};
    *singles = none;
    add_singles(singles, pixel, noise, fringes, 0.0f, (ints)-1);
    floats peak = 0.0f;
    UNROLL for (int single = 0; single < SINGLES; single++) peak = max_of(peak, sample(pixel, SINGLE_FRAME[single]));
    return peak >= noise.clip_level;
}

typedef struct {
    floats position_px;
    ints fits, is_unrivalled;
} FringeOrder;

INLINE FringeOrder search_orders(const Singles *singles, const Fringes *fringes) {
    floats position_px = FINEST_PERIOD_PX * wrapped(fringes->cycles[FINEST]), c[SINGLES], s[SINGLES];
    UNROLL for (int single = 0; single < SINGLES; single++) {
        const floats cycles = position_px * (1.0f / SINGLE_PERIOD_PX[single]) + SINGLE_START_CYCLES[single];
        c[single] = cos_cycles(cycles), s[single] = sin_cycles(cycles);
    }
    floats best = INFINITY, rival = INFINITY, best_px = NAN;
    for (int order = 0; order < FRINGE_ORDERS; order++, position_px += FINEST_PERIOD_PX) {
        floats misfit = on_projector(position_px) ? singles->squares : INFINITY;
        UNROLL for (int k = 0; k < SINGLES; k++) {
            misfit += c[k] * (c[k] * singles->cc[k] + s[k] * singles->cs[k] - 2.0f * singles->vc[k])
                      + s[k] * (s[k] * singles->ss[k] - 2.0f * singles->vs[k]);
            // On to the next period.
            const floats next_c = c[k] * SINGLE_TURN[2 * k] - s[k] * SINGLE_TURN[2 * k + 1];
            s[k] = c[k] * SINGLE_TURN[2 * k + 1] + s[k] * SINGLE_TURN[2 * k];
            c[k] = next_c;
        }
        rival = min_of(rival, max_of(best, misfit));
        best_px = misfit < best ? position_px : best_px;
        best = min_of(best, misfit);
    }
    // A cosine has its own frame's noise, and that of the mean, the amplitude and the phase.
    const floats relative = fringes->deviation / fringes->amplitude;
    const floats variance = (0.5f * FINEST_STEPS + 1.5f) * relative * relative;
    const floats margin = RIVAL_VARIANCES * (variance + singles->pixels * MIN_SINGLE_DEVIATION * MIN_SINGLE_DEVIATION);
    // Both have the noise of every added pixel in them.
    const floats shared = (singles->pixels - 1.0f) * SINGLES * variance;
    const FringeOrder order = {
        best_px,
        best < singles->pixels * SINGLES * (MAX_SINGLE_MISFIT * MAX_SINGLE_MISFIT + 3.0f * variance),
        rival - best > (RIVAL_RATIO - 1.0f) * max_of(best - shared, (floats)0.0f) + margin,
    };
    return order;
}

#endif
