// Where a Gray stripe is as wide as a period, both of its ends have the same phase, and the edges
// are never exactly in step with the fringes. The neighbours' stripes tell which end a pixel is at.

#ifdef EDGE_DOUBT_RUNG

__kernel void find_stripes(__global const SAMPLE *frames, __constant Noise *noise, __global float *stripes) {
    const size_t first = first_pixel();
    if (first >= PIXELS) return;
    for (int acquisition = 0; acquisition < ACQUISITIONS; acquisition++) {
        __global const SAMPLE *pixel = frames + (size_t)acquisition * FRAMES * PLANE_STRIDE + first;
        STORE(stripe_centre_or_nan(pixel, noise[acquisition]), stripes + (size_t)acquisition * PLANE_STRIDE + first);
    }
}

// The stripe of the pixel at an offset, or NaN outside the image.
INLINE floats stripe_beside(__global const float *stripes, int first, int right, int down) {
    const int other = first + down * WIDTH + right;
    if (other < 0 || other >= PIXELS) return NAN;
    const ints column = (first + LANE_NUMBERS) % WIDTH + right;
    const ints inside = (column >= 0) & (column < WIDTH) & (other + LANE_NUMBERS < PIXELS);
    return inside ? LOAD(stripes + other) : NAN;
}

// A rough position from which the nearest matching phase is the right one, or NaN.
INLINE floats settle_stripe(__global const float *stripes, int first, floats turns) {
    const floats centre = LOAD(stripes + first);
    const floats miss = wrapped(turns - centre * (1.0f / RUNG_PERIOD_PX[EDGE_DOUBT_RUNG]));
    const ints in_doubt = fabs(miss) > 1.0f - RUNG_MAX_MISS[EDGE_DOUBT_RUNG];
    if (!ANY(in_doubt)) return centre;

    ints near_start = 0, near_end = 0, blind = 0;
    UNROLL for (int probe = 0; probe < 12; probe++) {
        const int ring = probe / 4;
        const int distance = (probe & 1 ? -1 : 1) * (ring == 0 ? 1 : (EDGE_REACH_PX * ring + 1) / 2);
        const floats other = stripe_beside(stripes, first, probe & 2 ? 0 : distance, probe & 2 ? distance : 0);
        const floats stripes_apart = (other - centre) * (1.0f / STRIPE_PX);
        near_start |= fabs(stripes_apart + 1.0f) < 0.5f;
        near_end |= fabs(stripes_apart - 1.0f) < 0.5f;
        blind |= !(fabs(stripes_apart) < 1.5f);
    }
    // With no edge in sight the pixel is well inside its stripe, unless a shadow or a nearer
    // object hides the edge.
    const floats inside = blind ? NAN : centre;
    const floats at_start = near_end ? NAN : centre - 0.5f * STRIPE_PX;
    const floats settled = near_start ? at_start : (near_end ? centre + 0.5f * STRIPE_PX : inside);
    return in_doubt ? settled : centre;
}

#endif
