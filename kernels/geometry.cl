// Lenses and triangulation. The host swaps the projector's x and y when rows are coded, so the
// coded coordinate is always x here.

#if CALIBRATED

typedef struct {
    floats x, y;
    // The derivative, which is symmetric.
    floats xx, xy, yy;
} Distorted;

// OpenCV's model; `k` is k1, k2, p1, p2, k3.
INLINE Distorted distort(__constant float *k, floats x, floats y) {
    const floats r2 = x * x + y * y;
    const floats scale = 1.0f + r2 * (k[0] + r2 * (k[1] + r2 * k[4]));
    const floats growth = 2.0f * k[0] + r2 * (4.0f * k[1] + r2 * (6.0f * k[4]));
    const floats common = scale + (2.0f * k[2]) * y + (2.0f * k[3]) * x;
    Distorted result;
    result.x = x * common + k[3] * r2;
    result.y = y * common + k[2] * r2;
    result.xx = common + x * (x * growth + 4.0f * k[3]);
    result.xy = x * (y * growth + 2.0f * k[2]) + (2.0f * k[3]) * y;
    result.yy = common + y * (y * growth + 4.0f * k[2]);
    return result;
}

// Each pixel's ray on the plane z = 1: a plane of x, then one of y. Runs once.
__kernel void find_rays(__global float *rays) {
    const size_t first = first_pixel();
    if (first >= PIXELS) return;
    const ints pixel = (int)first + LANE_NUMBERS;
    const floats target_x = (to_floats(pixel % WIDTH) - CAMERA_CENTRE_PX[0]) / CAMERA_FOCAL_PX[0];
    const floats target_y = (to_floats(pixel / WIDTH) - CAMERA_CENTRE_PX[1]) / CAMERA_FOCAL_PX[1];
    floats x = target_x, y = target_y;
    ints found = 0;
    UNROLL for (int step = 0; step < 8; step++) {
        const Distorted at = distort(CAMERA_DISTORTION, x, y);
        const floats miss_x = at.x - target_x, miss_y = at.y - target_y;
        const floats determinant = at.xx * at.yy - at.xy * at.xy;
        x -= (at.yy * miss_x - at.xy * miss_y) / determinant;
        y -= (at.xx * miss_y - at.xy * miss_x) / determinant;
        found = (fabs(miss_x) + fabs(miss_y) < 1e-5f) & (determinant > 0.0f) & (at.xx > 0.0f);
    }
    STORE(found ? x : NAN, rays + first);
    STORE(found ? y : NAN, rays + PLANE_STRIDE + first);
}

INLINE floats rotated(int row, floats x, floats y) {
    return ROTATION[3 * row] * x + ROTATION[3 * row + 1] * y + ROTATION[3 * row + 2];
}

// The z at which the projector's distorted coordinate along a ray equals the code, or NaN.
INLINE floats depth_along(floats ray_x, floats ray_y, floats code_px) {
    const floats a = rotated(0, ray_x, ray_y), b = rotated(1, ray_x, ray_y), c = rotated(2, ray_x, ray_y);
    const float tx = TRANSLATION_M[0], ty = TRANSLATION_M[1], tz = TRANSLATION_M[2];

    // The projector sees the ray as a line. Newton's method walks along it.
    const floats per_x = 1.0f / (a * tz - c * tx);
    const floats slope = (b * tz - c * ty) * per_x, intercept = (a * ty - b * tx) * per_x;
    const floats target = (code_px - PROJECTOR_CENTRE_PX) * (1.0f / PROJECTOR_FOCAL_PX);
    floats x = target, correction = 0.0f;
    UNROLL for (int step = 0; step < 3; step++) {
        const Distorted at = distort(PROJECTOR_DISTORTION, x, slope * x + intercept);
        correction = (at.x - target) / (at.xx + at.xy * slope);
        x -= correction;
    }
    const floats z = (tx - x * tz) / (x * c - a);
    const ints converged = fabs(correction) * PROJECTOR_FOCAL_PX < 1.0f;
    const ints before_both_lenses = (z > 0.0f) & (z < INFINITY) & (z * c + tz > 0.0f);
    return (converged & before_both_lenses) ? z : NAN;
}

#endif
