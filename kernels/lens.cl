// OpenCV's model of a lens's distortion.

typedef struct {
    float k1, k2, p1, p2, k3;
} Distortion;

typedef struct {
    floats x, y;
    // The derivative, which is symmetric.
    floats xx, xy, yy;
} Distorted;

INLINE Distorted distort(Distortion by, floats x, floats y) {
    const floats r2 = x * x + y * y;
    const floats scale = 1.0f + r2 * (by.k1 + r2 * (by.k2 + r2 * by.k3));
    const floats growth = 2.0f * by.k1 + r2 * (4.0f * by.k2 + r2 * (6.0f * by.k3));
    const floats common = scale + (2.0f * by.p1) * y + (2.0f * by.p2) * x;
    Distorted result;
    result.x = x * common + by.p2 * r2;
    result.y = y * common + by.p1 * r2;
    result.xx = common + x * (x * growth + 4.0f * by.p2);
    result.xy = x * (y * growth + 2.0f * by.p1) + (2.0f * by.p2) * y;
    result.yy = common + y * (y * growth + 4.0f * by.p1);
    return result;
}
