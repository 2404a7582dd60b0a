// Gathers evidence of whether the frames show what the patterns say, from a sample of the pixels.
//
// Real cameras have gamma and change their exposure, and real scenes light themselves. So these tests
// ask for what survives all that: the order of the codes, and where the edges are.

// Below this ratio, noise alone fails the tests too often.
#define MIN_INSPECTED_SNR 7.0f
// Sound fringes are seldom this far from where the coarser levels put them. Random ones are, half the time.
#define FAR_RESIDUAL_CYCLES 0.25f
#define SUSPICIOUS_MEAN_SPREAD 0.25f
// A texture edge has this much contrast between its two sides, as their difference over their sum.
#define EDGE_CONTRAST 0.2f
// An edge has gone if it keeps less than this share of its contrast.
#define MIN_KEPT_CONTRAST 0.2f

// Whether a texture edge that one evenly lit image shows at this pixel is absent from another, even
// two pixels away. `step` leads to the next pixel. Vibration of under a pixel does not count.
INLINE void inspect_motion(__global FrameEvidence *evidence, ints usable, __global const SAMPLE *pixel, int step,
                           Noise noise) {
    __global const SAMPLE *before = pixel - 2 * step, *after = pixel + 2 * step;
    floats min_contrast = INFINITY, max_contrast = -INFINITY, centred = 0.0f;
    for (int set = 0; set < EVEN_SETS; set++) {
        const int first = EVEN_FIRST[set], count = EVEN_COUNT[set];
        const floats a = mean_of(before, first, count), b = mean_of(after, first, count);
        const floats contrast = (a - b) / (a + b + 40.0f * sqrt(noise.dark_variance));
        ints is_even = -1;
        // A bit and its inverse add up to even light only away from the stripes' edges.
        if (EVEN_IS_PAIR[set]) {
            const floats a_share = sample(before, first) / a - 1.0f, b_share = sample(after, first) / b - 1.0f;
            is_even = (a_share * b_share > 0.0f) & (min_of(fabs(a_share), fabs(b_share)) > 0.2f);
        }
        for (int frame = first; frame < first + count; frame++) {
            is_even &= max_of(sample(before, frame), sample(after, frame)) < noise.clip_level;
        }
        min_contrast = is_even ? min_of(min_contrast, contrast) : min_contrast;
        max_contrast = is_even ? max_of(max_contrast, contrast) : max_contrast;
        const ints is_stronger = is_even & (fabs(contrast) > max_of(fabs(centred), (floats)EDGE_CONTRAST));
        if (!ANY(is_stronger)) continue;
        const floats middle = mean_of(pixel - step, first, count) - mean_of(pixel + step, first, count);
        centred = (is_stronger & (middle / (a - b) > 0.6f)) ? contrast : centred;
    }
    const ints is_edge = usable & (centred != 0.0f);
    const floats kept = (centred > 0.0f ? min_contrast : max_contrast) / centred;
    add_count(&evidence->texture_edges, is_edge);
    add_count(&evidence->moved_edges, is_edge & (kept < MIN_KEPT_CONTRAST));
}

INLINE void add_offset(__global FrameEvidence *evidence, ints mask, floats residual_cycles) {
    add_count(&evidence->offset_samples, mask);
    add_fraction(evidence->offset, mask, cos_cycles(residual_cycles));
    add_fraction(evidence->offset + 1, mask, cos_cycles(residual_cycles - 0.25f));
}

#if PHASE_GROUPS > 0

// What the sine fit leaves. A projector's gamma leaves harmonics of the phase, which average out over
// the image. A wrong frame leaves a constant, or something that follows the phase itself.
INLINE void inspect_fit(__global FrameEvidence *evidence, ints usable, __global const SAMPLE *pixel,
                        const Fringes *fringes) {
    if (FINEST_STEPS < 4) return;
    floats x = 0.0f, y = 0.0f;
    UNROLL for (int k = 0; k < FINEST_STEPS; k++) {
        const floats value = sample(pixel, PHASE_FIRST[FINEST] + k);
        x += value * SECOND_HARMONIC[2 * k];
        y += value * SECOND_HARMONIC[2 * k + 1];
    }
    x /= fringes->amplitude;
    y /= fringes->amplitude;
    const floats cosine = cos_cycles(fringes->cycles[FINEST]), sine = sin_cycles(fringes->cycles[FINEST]);
    add_count(&evidence->fit_samples, usable);
    UNROLL for (int order = -1; order <= 1; order++) {
        const floats c = order == 0 ? (floats)1.0f : cosine, s = (float)order * sine;
        add_fraction(evidence->fit_residual[order + 1], usable, x * c - y * s);
        add_fraction(evidence->fit_residual[order + 1] + 1, usable, x * s + y * c);
    }
}

#if GRAY_BITS == 0 && SINGLES == 0
INLINE void inspect_levels(__global FrameEvidence *evidence, ints usable, const Fringes *fringes) {
    const float middle_px = 0.5f * (EXTENT_PX - 1.0f), span_px = LEVEL_PERIOD_PX[0];
    floats position_px = middle_px + span_px * wrapped(level_cycles(fringes, 0) - middle_px / span_px);
    floats residual = 0.0f, worst = 0.0f;
    UNROLL for (int level = 1; level < LEVELS; level++) {
        residual = wrapped(level_cycles(fringes, level) - position_px * (1.0f / LEVEL_PERIOD_PX[level]));
        worst = max_of(worst, fabs(residual));
        position_px += residual * (LEVEL_WEIGHT[level] * LEVEL_PERIOD_PX[level]);
    }
    add_count(&evidence->far_residual, usable & (worst > FAR_RESIDUAL_CYCLES));
    add_offset(evidence, usable, residual);
}
#endif

#endif

#if GRAY_BITS > 0

INLINE ints stripe_number(GrayCode gray) {
    return WIDE(convert_int)((gray.stripe_centre_px - GRAY_ORIGIN_PX) * (1.0f / STRIPE_PX));
}

// Where just one bit changes between two pixels, their stripes are neighbours. If the bits are out of
// order, they are far apart.
INLINE void inspect_bit_order(__global FrameEvidence *evidence, ints usable, ints stripe_before, ints stripe_after) {
    const ints before = stripe_before >> (GRAY_BITS - COARSE_BITS), after = stripe_after >> (GRAY_BITS - COARSE_BITS);
    const ints changed = usable ? before ^ (before >> 1) ^ after ^ (after >> 1) : 0;
    const ints jumps = (before - after > 1) | (after - before > 1);
    // A change of the last bit always leads to the next stripe.
    for (int bit = 1; bit < COARSE_BITS && ANY(changed >= 1 << bit); bit++) {
        add_count(evidence->bit_edges + bit, changed == 1 << bit);
        add_count(evidence->bit_jumps + bit, (changed == 1 << bit) & jumps);
    }
}

// Whether in some pair of a bit and its inverse, both frames are dark or both are bright.
INLINE ints is_unpaired(__global const SAMPLE *pixel, Noise noise) {
#if GRAY_INVERSES
    floats darkest = INFINITY, brightest = 0.0f, dimmest_on = INFINITY, brightest_off = 0.0f;
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const floats a = sample(pixel, GRAY_FIRST + 2 * bit), b = sample(pixel, GRAY_FIRST + 2 * bit + 1);
        darkest = min_of(darkest, min_of(a, b));
        brightest = max_of(brightest, max_of(a, b));
        dimmest_on = min_of(dimmest_on, max_of(a, b));
        brightest_off = max_of(brightest_off, min_of(a, b));
    }
    const floats margin = 0.1f * (brightest - darkest);
    return (dimmest_on < darkest + margin) | ((brightest_off > brightest - margin) & (brightest < noise.clip_level));
#else
    return 0;
#endif
}

#endif

// The pixels `before` and `after` lie across the stripes from the sampled one.
INLINE void inspect(__global FrameEvidence *evidence, ints inside, __global const SAMPLE *pixel, Noise noise,
                    __global const float *stripes, int first) {
    __global const SAMPLE *before = pixel - ACROSS_STRIPES, *after = pixel + ACROSS_STRIPES;
    const Code code = read_code(pixel, noise, stripes, first, false, false, false);
    const ints has_signal = (code.reason == REASON_VALID) | (code.reason >= REASON_AMBIGUOUS);
    const ints usable = inside & has_signal & (code.snr >= max(MIN_INSPECTED_SNR, MIN_UNWRAPPING_SNR));
#if defined(WHITE_FRAME) && PHASE_GROUPS == 0
    const floats white = sample(pixel, WHITE_FRAME), black = sample(pixel, BLACK_FRAME);
    const floats margin = max_of((floats)(4.0f * noise.min_amplitude), 10.0f * sqrt(variance_at(noise, black)));
    add_count(&evidence->white_below_black, inside & (black - white > margin));
#endif
    if (!ANY(usable)) return;
    add_count(&evidence->usable, usable);
    add_count(&evidence->inconsistent, usable & (code.reason == REASON_INCONSISTENT));
    // Runs look along the rows and along the columns in turn.
    if (EVEN_SETS > 1) inspect_motion(evidence, usable, pixel, first / RUN_PIXELS % 2 ? 1 : WIDTH, noise);

#if PHASE_GROUPS > 0
    Fringes fringes;
    read_fringes(pixel, noise, &fringes);
    add_count(&evidence->unsteady,
              usable & is_unsteady(&fringes, SUSPICIOUS_MEAN_SPREAD));
    inspect_fit(evidence, usable & !fringes.is_clipped, pixel, &fringes);
#ifdef WHITE_FRAME
    // White less black is at least twice the fringes' amplitude.
    const floats contrast = sample(pixel, WHITE_FRAME) - sample(pixel, BLACK_FRAME);
    add_count(&evidence->white_too_dark, usable & (contrast < 0.5f * fringes.amplitude));
#endif
#endif
#if GRAY_BITS == 0 && SINGLES == 0
    inspect_levels(evidence, usable, &fringes);
#elif GRAY_BITS > 0
    add_count(&evidence->unpaired, usable & is_unpaired(pixel, noise));
    const GrayCode gray_before = read_gray(before, noise), gray_after = read_gray(after, noise);
    const ints readable =
        usable & gray_before.readable & gray_before.distinct & gray_after.readable & gray_after.distinct;
    inspect_bit_order(evidence, readable, stripe_number(gray_before), stripe_number(gray_after));
#if PHASE_GROUPS > 0
    // At a Gray edge the position is known closely, and the fringes must agree in place and in direction.
    const ints stripes_apart = stripe_number(gray_after) - stripe_number(gray_before);
    const ints skips = (stripes_apart == 3) | (stripes_apart == -3);
    ints at_edge = readable & ((stripes_apart == 1) | (stripes_apart == -1) | skips);
    if (!ANY(at_edge)) return;
#if INSPECTED_STEP_PX < INSPECTED_HALO_PX
    // The stripes are fine here, and those that are narrower than two pixels would alias.
    at_edge &= stripe_number(read_gray(before - ACROSS_STRIPES, noise)) == stripe_number(gray_before);
    at_edge &= stripe_number(read_gray(after + ACROSS_STRIPES, noise)) == stripe_number(gray_after);
#endif
    add_count(&evidence->skipping_edges, at_edge & skips);
    at_edge &= !skips;
    const floats edge_px = 0.5f * (gray_before.stripe_centre_px + gray_after.stripe_centre_px);
    add_offset(evidence, at_edge, wrapped(level_cycles(&fringes, 0) - edge_px * (1.0f / LEVEL_PERIOD_PX[0])));
    Fringes fringes_before, fringes_after;
    read_fringes(before, noise, &fringes_before);
    read_fringes(after, noise, &fringes_after);
    const floats advance = wrapped(level_cycles(&fringes_after, 0) - level_cycles(&fringes, 0))
                           + wrapped(level_cycles(&fringes, 0) - level_cycles(&fringes_before, 0));
    const ints is_clear = at_edge & (fabs(advance) < 0.35f) & (fabs(advance) * code.snr > 0.7f);
    add_count(&evidence->gray_edges, is_clear);
    add_count(&evidence->opposed_edges, is_clear & (advance * to_floats(stripes_apart) < 0.0f));
#endif
#endif
}

__kernel void inspect_frames(Span span, __global const SAMPLE *restrict frames, int frames_offset, int acquisitions,
                             __constant Noise *noise, __global const float *restrict stripes, __global Totals *totals) {
    const int first = first_pixel(span, LANES), border = INSPECTED_HALO_PX * (WIDTH + 1);
    if (first >= span.end || !is_sampled(span, first)) return;
    frames = own_frames(frames, frames_offset);
    const int run = first - first % RUN_PIXELS;
    if (run < border || run + RUN_PIXELS + border > PIXELS) return;
    const ints column = (first + LANE_NUMBERS) % WIDTH;
    const ints inside = (column >= INSPECTED_HALO_PX) & (column < WIDTH - INSPECTED_HALO_PX);
    for (int acquisition = 0; acquisition < acquisitions; acquisition++) {
        const size_t planes = (size_t)acquisition * PLANE_STRIDE;
        inspect(totals->acquisitions + acquisition, inside, frames + planes * FRAMES + first, noise[acquisition],
                stripes + planes, first);
    }
}
