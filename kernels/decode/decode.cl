// Frames to codes and inverse depth in one pass, so that each sample is read once.

typedef struct {
    floats position_px;
    floats snr;
    // How many pixels' coarse patterns told the period.
    floats pixels;
    // Why the code cannot be trusted, or REASON_VALID.
    ints reason;
    // The fringes' amplitude, scaled to the darkest acquisition.
    floats modulation;
    // See modulation.cl.
    floats modulation_ratio;
} Code;

// A camera's gamma alone moves the means of blurred fringes by up to half of this.
#define MAX_MEAN_SPREAD 0.5f

#if PHASE_GROUPS > 0

// Noise alone seldom parts the levels at this many times the least SNR that unwrapping needs.
#define SAFE_UNWRAPPING_RATIO 2.5f

typedef struct {
    // NaN if the patterns disagree.
    floats position_px;
    ints is_ambiguous;
} Place;

INLINE Place place_of(const Signal *signal, Noise noise, __global const float *stripes, int first) {
    const Fringes *fringes = &signal->fringes;
#if defined(AMBIGUOUS_LEVEL)
    const floats rough_px = resolve_fringe_order(stripes, first, level_cycles(fringes, AMBIGUOUS_LEVEL));
    const Place place = {unwrap_from(fringes, LOAD(stripes + first), rough_px), isnan(rough_px)};
#elif GRAY_BITS > 0
    const GrayCode gray = gray_code(&signal->bits, noise);
    const Place place = {unwrap_from(fringes, gray.stripe_centre_px, gray.stripe_centre_px), !gray.readable};
#elif SINGLES > 0
    const FringeOrder order = search_orders(&signal->singles, fringes);
    const Unwrapped unwrapped = unwrap_levels(fringes, 0, order.position_px);
    const Place place = {(order.fits & is_consistent(unwrapped)) ? unwrapped.position_px : NAN,
                         order.fits & !order.is_unrivalled};
#else
    const Place place = {unwrap(fringes), (ints)0};
#endif
    return place;
}

INLINE Code read_code(__global const SAMPLE *pixel, Noise noise, __global const float *stripes, int first,
                      bool asks_neighbours, bool drops_mixed, bool wants_ratio) {
    Signal signal;
    const Fringes *fringes = &signal.fringes;
    read_signal(pixel, noise, &signal);
    const ints has_clipped_samples = fringes->is_clipped;
    refit_clipped(pixel, noise, &signal.fringes);
    const floats snr = fringes->amplitude / fringes->deviation;
    const ints faint = (fringes->amplitude < noise.min_amplitude) | (snr < MIN_LIT_SNR);
    ints is_clipped = fringes->is_clipped;
#if SINGLES > 0
    is_clipped |= start_singles(&signal.singles, pixel, noise, fringes);
#endif
    Place place = place_of(&signal, noise, stripes, first);
#ifndef AMBIGUOUS_LEVEL
    const floats least_snr = isnan(place.position_px) ? (floats)SAFE_UNWRAPPING_RATIO : (floats)1.0f;
    const ints in_doubt = (place.is_ambiguous | (snr < least_snr * MIN_UNWRAPPING_SNR)) & !(faint | is_clipped);
    if (asks_neighbours && ANY(in_doubt) && has_neighbours(first)) {
        add_neighbours(&signal, pixel, noise, first, in_doubt);
        place = place_of(&signal, noise, stripes, first);
    }
#endif
    Code code = {place.position_px, snr, signal.pixels, (ints)REASON_VALID, fringes->amplitude * noise.to_darkest};

    // Each reason overrides those before it.
    const ints inconsistent = !on_projector(place.position_px) | is_unsteady(fringes, MAX_MEAN_SPREAD);
    code.reason = inconsistent ? REASON_INCONSISTENT : code.reason;
    code.reason = place.is_ambiguous ? REASON_AMBIGUOUS : code.reason;
    code.reason = faint ? REASON_NOISY : code.reason;
    code.reason = snr < MIN_LIT_SNR ? REASON_UNLIT : code.reason;
    code.reason = is_clipped ? REASON_CLIPPED : code.reason;

    // Light from a second surface also makes samples clip and bits weak. Help must not turn that into a point.
    const ints valid = code.reason == REASON_VALID, has_had_help = valid & (has_clipped_samples | (signal.pixels > 1.0f));
    if (wants_ratio || (drops_mixed && ANY(has_had_help))) {
        const floats known_px = valid ? place.position_px : 0.0f;
        const floats coarse = coarse_modulation(pixel, noise, fringes, known_px);
        const ints unmixed = valid & (coarse > 0.0f) & fringes_agree(fringes, snr, known_px);
        code.modulation_ratio = unmixed ? fringes->amplitude / coarse : 0.0f;
        if (drops_mixed) code.reason = (has_had_help & !unmixed) ? REASON_REFLECTION : code.reason;
    }
    return code;
}

#else

INLINE Code read_code(__global const SAMPLE *pixel, Noise noise, __global const float *stripes, int first,
                      bool asks_neighbours, bool drops_mixed, bool wants_ratio) {
    Signal signal;
    read_signal(pixel, noise, &signal);
    const floats contrast = signal.bits.contrast, mean = signal.bits.mean;
    const floats snr = contrast / sqrt(2.0f * variance_at(noise, mean));
    // Contrast is twice an amplitude, and the finest bits have about half of it.
    const ints faint = contrast < 4.0f * noise.min_amplitude;
    GrayCode gray = gray_code(&signal.bits, noise);
#if !IS_PLAIN_GRAY
    // Where many frames change at once, only the pixels on either side can be read.
    const ints in_doubt = !(gray.readable | faint);
    if (asks_neighbours && ANY(in_doubt) && has_neighbours(first)) {
        add_neighbours(&signal, pixel, noise, first, in_doubt);
        gray = gray_code(&signal.bits, noise);
    }
#endif
    Code code = {gray.position_px, snr, signal.pixels, (ints)REASON_VALID, contrast * noise.to_darkest};

    // Each reason overrides those before it. The outermost stripe's middle may lie beyond the projector's edge.
    const floats half_stripe_px = 0.5f * STRIPE_PX;
    const ints is_shown = (gray.stripe_centre_px - half_stripe_px < EXTENT_PX) & (gray.stripe_centre_px + half_stripe_px > -1.0f);
    code.reason = is_shown ? code.reason : REASON_INCONSISTENT;
    code.reason = gray.readable ? code.reason : REASON_AMBIGUOUS;
    code.reason = faint ? REASON_NOISY : code.reason;
    code.reason = snr < MIN_LIT_SNR ? REASON_UNLIT : code.reason;
    // Clipped bright stripes do no harm until the dark ones are nearly as bright.
    ints washed_out = (code.reason != REASON_VALID) & (mean + 0.5f * contrast >= noise.clip_level);
#if GRAY_INVERSES && GRAY_BITS > 1
    // The finest bits go first. One that is lost costs only precision.
    const int second_last = GRAY_FIRST + 2 * (GRAY_BITS - 2);
    washed_out |= min_of(sample(pixel, second_last), sample(pixel, second_last + 1)) >= noise.clip_level;
#endif
    code.reason = washed_out ? REASON_CLIPPED : code.reason;
    return code;
}

#endif

// Two acquisitions' codes: their mean by the inverse of their variances if they agree, else the better.
INLINE Code merged(Code a, Code b) {
    const ints b_is_better = b.snr > a.snr;
    const floats a_weight = a.snr * a.snr, b_weight = b.snr * b.snr, apart_px = b.position_px - a.position_px;
    const ints agree = (a.snr > 0.0f) & (b.snr > 0.0f) & (fabs(apart_px) < 0.25f * FINEST_PERIOD_PX);
    const floats mean_px = a.position_px + apart_px * b_weight / (a_weight + b_weight);
    const Code code = {
        agree ? mean_px : (b_is_better ? b.position_px : a.position_px),
        agree ? sqrt(a_weight + b_weight) : max_of(a.snr, b.snr),
        b_is_better ? b.pixels : a.pixels,
        // Of two reasons, the later in their list says more.
        min(a.reason, b.reason) == REASON_VALID ? (ints)REASON_VALID : max(a.reason, b.reason),
        b_is_better ? b.modulation : a.modulation,
        b_is_better ? b.modulation_ratio : a.modulation_ratio,
    };
    return code;
}

// A result that nobody wants is a null pointer. `modulations` and `modulation_ratios` come together.
__kernel void decode(Span span, __global const SAMPLE *restrict frames, int frames_offset, int acquisitions, __constant Noise *noise,
                     __global const float *restrict stripes, __global const GridSums *restrict grid,
                     float min_snr, float min_unwrapping_snr, int drops_mixed, __global const float *restrict rays,
                     __global float *restrict inverse_depth, __global float *restrict codes,
                     __global float *restrict code_surface, __global float *restrict snrs,
                     __global float *restrict modulations,
                     __global float *restrict modulation_ratios) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    frames = own_frames(frames, frames_offset);

    Code all = {(floats)0.0f};
    for (int acquisition = 0; acquisition < acquisitions; acquisition++) {
        const size_t planes = (size_t)acquisition * PLANE_STRIDE;
        Code code = read_code(frames + planes * FRAMES + first, noise[acquisition], stripes + planes, first,
                              true, drops_mixed, modulation_ratios != 0);
        code.position_px = without_pixel_grid(code.position_px, grid, first, acquisition);
        code.snr = code.reason == REASON_VALID ? code.snr : 0.0f;
        if (acquisition == 0) all = code;
        else all = merged(all, code);
    }
    const ints noisy = (all.snr < min_snr) | (all.snr * all.snr * all.pixels < min_unwrapping_snr * min_unwrapping_snr);
    all.reason = ((all.reason == REASON_VALID) & noisy) ? REASON_NOISY : all.reason;
    all.reason = in_image(span, first) ? all.reason : REASON_UNLIT;
    const ints valid = all.reason == REASON_VALID;
    if (codes) STORE(valid ? all.position_px : NAN, codes + first);
    // As a plane of inverse depth would hold it: see stereo.cl.
    if (code_surface) STORE(valid ? all.position_px + CODE_BIAS_PX : no_point(all.reason), code_surface + span.margin + first);
    if (snrs) STORE(all.snr, snrs + first);
    if (modulation_ratios) {
        STORE(all.modulation, modulations + span.margin + first);
        STORE(all.modulation_ratio, modulation_ratios + span.margin + first);
    }
    if (!inverse_depth) return;
#if CALIBRATED
    const floats found = inverse_depth_along(LOAD(rays + first), LOAD(rays + PLANE_STRIDE + first), all.position_px);
#else
    // The plane then only tells the reasons.
    const floats found = 1.0f;
#endif
    const ints reason = valid ? REASON_NO_INTERSECTION : all.reason;
    STORE((valid & (found > 0.0f)) ? found : no_point(reason), inverse_depth + span.margin + first);
}
