// Frames to cloud in one pass, so that each sample is read once and nothing else touches memory.

typedef struct {
    // Both are NaN where the code cannot be trusted.
    floats position_px, snr;
} Code;

#if PHASE_GROUPS > 0

INLINE Code read_code(__global const SAMPLE *pixel, Noise noise, __global const float *stripes, int first) {
    Fringes fringes;
    read_fringes(pixel, &fringes);
#if defined(EDGE_DOUBT_RUNG)
    const floats rough_px = settle_stripe(stripes, first, rung_turns(&fringes, EDGE_DOUBT_RUNG));
    const floats position_px = unwrap_from(&fringes, LOAD(stripes + first), rough_px);
#elif GRAY_BITS > 0
    const GrayCode gray = read_gray(pixel, noise);
    const floats position_px = unwrap_from(&fringes, gray.stripe_centre_px, gray.readable ? gray.stripe_centre_px : NAN);
#else
    const floats position_px = unwrap(&fringes);
#endif
    const float variance_share = 2.0f / PHASE_STEPS[PHASE_GROUPS - 1];
    const floats snr = fringes.amplitude / sqrt(variance_share * variance_at(noise, fringes.level));
    const ints lit = (fringes.amplitude >= noise.min_amplitude) & (snr >= MIN_LIT_SNR);
    const ints valid = lit & (fringes.peak < CLIP_LEVEL) & on_projector(position_px);
    const Code code = {valid ? position_px : NAN, valid ? snr : NAN};
    return code;
}

#else

INLINE Code read_code(__global const SAMPLE *pixel, Noise noise, __global const float *stripes, int first) {
    const GrayCode gray = read_gray(pixel, noise);
    const floats snr = gray.contrast / sqrt(2.0f * variance_at(noise, gray.level));
    // Contrast is twice an amplitude, and the finest bits have about half of it.
    const ints lit = (gray.contrast >= 4.0f * noise.min_amplitude) & (snr >= MIN_LIT_SNR);
    // The last stripe's middle may lie beyond the projector's edge.
    const ints valid = lit & gray.readable & (gray.stripe_centre_px - 0.5f * STRIPE_PX < EXTENT_PX);
    const Code code = {valid ? gray.position_px : NAN, valid ? snr : NAN};
    return code;
}

#endif

INLINE ints colour_channel(__global const SAMPLE *pixel, int channel) {
#if COLOUR_PLANES
    const floats level = sample(pixel, ACQUISITIONS * FRAMES + channel);
#else
    floats level = 0.0f;
    UNROLL for (int acquisition = 0; acquisition < ACQUISITIONS; acquisition++)
        level += mean_of(pixel, acquisition * FRAMES + COLOUR_FIRST, COLOUR_COUNT) * (1.0f / ACQUISITIONS);
#endif
    return WIDE(convert_int)(level * (255.0f / FULL_SCALE) + 0.5f);
}

// Four bytes with an alpha of 255, carried as a float's bits.
INLINE floats packed(ints first, ints second, ints third) {
    return WIDE(as_float)(first | second << 8 | third << 16 | as_int(0xff000000u));
}

// An output that nobody wants is a null pointer.
__kernel void decode(__global const SAMPLE *restrict frames, __constant Noise *noise,
                     __global const float *restrict stripes, __global const float *restrict rays,
                     __global float4 *restrict points, __global float *restrict depths,
                     __global float *restrict colours, __global float *restrict snrs,
                     __global float *restrict codes, float min_snr) {
    const size_t first = first_pixel();
    if (first >= PIXELS) return;

    Code best = read_code(frames + first, noise[0], stripes, first);
    for (int acquisition = 1; acquisition < ACQUISITIONS; acquisition++) {
        const size_t planes = (size_t)acquisition * PLANE_STRIDE;
        const Code code = read_code(frames + planes * FRAMES + first, noise[acquisition], stripes + planes, first);
        const ints better = (code.snr > 0.0f) & !(code.snr <= best.snr);
        best.position_px = better ? code.position_px : best.position_px;
        best.snr = better ? code.snr : best.snr;
    }
    const floats code_px = best.snr >= min_snr ? best.position_px : NAN;
    if (codes) STORE(code_px, codes + first);
    if (snrs) STORE(best.snr, snrs + first);

    const ints red = colour_channel(frames + first, 0), green = colour_channel(frames + first, 1),
               blue = colour_channel(frames + first, 2);
    if (colours) STORE(packed(red, green, blue), colours + first);

#if CALIBRATED
    const floats ray_x = LOAD(rays + first), ray_y = LOAD(rays + PLANE_STRIDE + first);
    const floats z = depth_along(ray_x, ray_y, code_px);
    if (depths) STORE(z, depths + first);
    if (points) store_interleaved(ray_x * z, ray_y * z, z, packed(blue, green, red), points + first);
#endif
}
