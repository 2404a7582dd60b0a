// The depth and the colour as a lens without distortion, and with the same matrix, would see them.

// The four pixels around the place where the real lens shows a pixel's ray.
typedef struct {
    ints top_left, is_inside;
    floats right, down;
} Footprint;

INLINE Footprint footprint(Span span, Intrinsics lens, int first) {
    const ints pixel = first + LANE_NUMBERS;
    const Distorted at = distort(lens.distortion, (to_floats(pixel % span.width) - lens.centre_x_px) / lens.focal_x_px,
                                 (to_floats(pixel / span.width) - lens.centre_y_px) / lens.focal_y_px);
    const floats x = at.x * lens.focal_x_px + lens.centre_x_px, y = at.y * lens.focal_y_px + lens.centre_y_px;
    const float last_x = span.width - 1, last_y = span.pixels / span.width - 1;
    Footprint found;
    // A thousandth of a pixel keeps the edge of an image that has no distortion.
    found.is_inside = (x > -1e-3f) & (x < last_x + 1e-3f) & (y > -1e-3f) & (y < last_y + 1e-3f) & (at.xx > 0.0f) &
                      (at.xx * at.yy > at.xy * at.xy) & (ints)(last_x > 0.0f && last_y > 0.0f ? -1 : 0);
    const ints column = WIDE(convert_int)(found.is_inside ? min_of(x, (floats)(last_x - 1.0f)) : 0.0f);
    const ints row = WIDE(convert_int)(found.is_inside ? min_of(y, (floats)(last_y - 1.0f)) : 0.0f);
    found.top_left = row * span.width + column;
    found.right = found.is_inside ? x - to_floats(column) : 0.0f;
    found.down = found.is_inside ? y - to_floats(row) : 0.0f;
    return found;
}

INLINE floats bilinear(Footprint at, floats a, floats b, floats c, floats d) {
    const floats top = a + (b - a) * at.right, bottom = c + (d - c) * at.right;
    return top + (bottom - top) * at.down;
}

// Whether the step from a pixel to its neighbour continues the slope on either side, within a pixel's width.
INLINE ints is_on_one_surface(__global const float *image, ints from, int step, float pixel_rad) {
    const floats a = gather_floats(image, from), b = gather_floats(image, from + step);
    const floats before = a - gather_floats(image, from - step), after = gather_floats(image, from + 2 * step) - b;
    return (a > 0.0f) & (b > 0.0f) & (min_of(fabs(b - a - before), fabs(b - a - after)) < pixel_rad * a);
}

// Inverse depth is linear on a plane. At an edge the nearest pixel counts alone, so that no point lies between surfaces.
__kernel void rectify_depth(Span span, __global const float *restrict inverse_depth, Intrinsics intrinsics,
                            __global float *restrict depths) {
    const int first = first_pixel(span, LANES), width = span.width;
    if (first >= span.end) return;
    const Footprint at = footprint(span, intrinsics, first);
    __global const float *image = inverse_depth + span.margin;
    const float pixel_rad = 1.0f / intrinsics.focal_x_px;
    const ints is_smooth =
        is_on_one_surface(image, at.top_left, 1, pixel_rad) & is_on_one_surface(image, at.top_left + width, 1, pixel_rad) &
        is_on_one_surface(image, at.top_left, width, pixel_rad) & is_on_one_surface(image, at.top_left + 1, width, pixel_rad);
    const floats a = gather_floats(image, at.top_left), b = gather_floats(image, at.top_left + 1);
    const floats c = gather_floats(image, at.top_left + width), d = gather_floats(image, at.top_left + width + 1);
    const floats nearest = at.down < 0.5f ? (at.right < 0.5f ? a : b) : (at.right < 0.5f ? c : d);
    const floats value = is_smooth ? bilinear(at, a, b, c, d) : nearest;
    STORE((at.is_inside & (value > 0.0f)) ? 1.0f / value : NAN, depths + first);
}

__kernel void rectify_colour(Span span, __global const int *restrict rgba, Intrinsics intrinsics,
                             __global float *restrict rectified) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const Footprint at = footprint(span, intrinsics, first);
    // Outside, all four are the first pixel, since the image may have no more.
    const ints right = at.is_inside ? (ints)1 : (ints)0, down = right * span.width;
    const ints a = gather(rgba, at.top_left), b = gather(rgba, at.top_left + right);
    const ints c = gather(rgba, at.top_left + down), d = gather(rgba, at.top_left + down + right);
    ints bytes = 0;
    UNROLL for (int shift = 0; shift < 24; shift += 8) {
        const floats level = bilinear(at, to_floats(a >> shift & 0xff), to_floats(b >> shift & 0xff),
                                      to_floats(c >> shift & 0xff), to_floats(d >> shift & 0xff));
        bytes |= WIDE(convert_int)(min_of(level + 0.5f, (floats)255.0f)) << shift;
    }
    STORE(WIDE(as_float)((at.is_inside ? bytes : 0) | as_int(0xff000000u)), rectified + first);
}
