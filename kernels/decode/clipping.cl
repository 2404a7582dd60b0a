// Fits a sine to the samples that do not clip, where some of the finest fringes do.

// Three samples fit any sine, so a fourth must check them.
#define MIN_UNCLIPPED 4

#if PHASE_GROUPS > 0 && FINEST_STEPS > MIN_UNCLIPPED

// The fit may miss the samples by their noise, and by this share of the amplitude, as a projector's harmonics do.
#define MAX_MISFIT_SHARE 0.25f
// Samples at uneven phases no longer cancel those harmonics, so their phase is trusted no better than this.
#define MAX_PARTIAL_SNR 30.0f

typedef struct {
    floats cycles, amplitude, deviation, mean;
    ints is_whole, is_usable;
} PartialFit;

INLINE PartialFit fit_unclipped(__global const SAMPLE *pixel, Noise noise, int group) {
    const int steps = PHASE_STEPS[group];
    floats n = 0.0f, c = 0.0f, s = 0.0f, cc = 0.0f, cs = 0.0f, v = 0.0f, vc = 0.0f, vs = 0.0f, vv = 0.0f;
    for (int frame = PHASE_FIRST[group]; frame < PHASE_FIRST[group] + steps; frame++) {
        const float cosine = 0.5f * steps * COS_WEIGHT[frame], sine = 0.5f * steps * SIN_WEIGHT[frame];
        const floats below_clipping = sample(pixel, frame) - noise.clip_level;
        const floats counts = below_clipping < 0.0f ? (floats)1.0f : (floats)0.0f, value = counts * below_clipping;
        n += counts, c += counts * cosine, s += counts * sine;
        cc += counts * (cosine * cosine), cs += counts * (cosine * sine);
        v += value, vc += value * cosine, vs += value * sine, vv += value * value;
    }
    // The normal equations, about the means.
    const floats share = 1.0f / max_of(n, (floats)1.0f), ss = n - cc - s * s * share;
    cc -= c * c * share, cs -= c * s * share;
    vc -= v * c * share, vs -= v * s * share, vv -= v * v * share;
    const floats inverse = 1.0f / max_of(cc * ss - cs * cs, (floats)1e-6f);
    const floats x = (vc * ss - vs * cs) * inverse, y = (vs * cc - vc * cs) * inverse;

    PartialFit fit = {angle_cycles(y, x), sqrt(x * x + y * y)};
    fit.mean = noise.clip_level + (v - x * c - y * s) * share;
    const floats variance = variance_at(noise, fit.mean);
    fit.deviation = max_of(sqrt(0.5f * (cc + ss) * inverse * variance), fit.amplitude * (1.0f / MAX_PARTIAL_SNR));
    const floats allowed = 9.0f * variance + MAX_MISFIT_SHARE * MAX_MISFIT_SHARE * fit.amplitude * fit.amplitude;
    fit.is_whole = n == (float)steps;
    fit.is_usable = (n >= max((float)MIN_UNCLIPPED, 0.5f * steps)) & (vv - x * vc - y * vs < (n - 3.0f) * allowed);
    return fit;
}

INLINE void refit_clipped(__global const SAMPLE *pixel, Noise noise, Fringes *fringes) {
    const ints was_clipped = fringes->is_clipped;
    if (!ANY(was_clipped)) return;
    fringes->is_clipped = 0;
    UNROLL for (int group = 0; group < PHASE_GROUPS; group++) {
        // A clipped coarser group would number the fringes wrongly, so it must be mended too.
        const PartialFit fit = fit_unclipped(pixel, noise, group);
        const ints is_partial = was_clipped & !fit.is_whole;
        fringes->is_clipped |= is_partial & !fit.is_usable;
        fringes->cycles[group] = is_partial ? fit.cycles : fringes->cycles[group];
        fringes->squared_amplitudes[group] =
            is_partial ? fit.amplitude * fit.amplitude : fringes->squared_amplitudes[group];
        if (group == FINEST) {
            fringes->amplitude = is_partial ? fit.amplitude : fringes->amplitude;
            fringes->deviation = is_partial ? fit.deviation : fringes->deviation;
            fringes->mean = is_partial ? fit.mean : fringes->mean;
        }
    }
}

#else
#define refit_clipped(pixel, noise, fringes)
#endif
