// The colour image: the mean of the evenly lit planes, through a tone curve that the host tabulates.

#define CURVE_ENTRIES 1021

typedef struct {
    int sample_bytes, plane_stride;
    // Grey is the mean of `count` planes from `first`, in each of `acquisitions` that lie `frames` apart.
    int first, count, acquisitions, frames;
    // Whether red, green and blue follow each other from `first` instead.
    int coloured;
    float per_full_scale;
} Palette;

INLINE floats level_of(__global const uchar *frames, Palette palette, int plane, int first) {
    const size_t index = (size_t)plane * palette.plane_stride + first;
    if (palette.sample_bytes == 1) return WIDE(convert_float)(LOAD(frames + index));
    return WIDE(convert_float)(LOAD((__global const ushort *)frames + index));
}

// A share of full scale as a byte. Without a curve it is linear.
INLINE ints toned(__global const uchar *curve, int channel, floats share) {
    share = lesser(share, (floats)1.0f);
    if (!curve) return WIDE(convert_int)(share * 255.0f + 0.5f);
    const ints entry = WIDE(convert_int)(share * (CURVE_ENTRIES - 1) + 0.5f) + channel * CURVE_ENTRIES;
#if LANES == 1
    return curve[entry];
#else
    int lanes[LANES];
    WIDE(vstore)(entry, 0, lanes);
    UNROLL for (int lane = 0; lane < LANES; lane++) lanes[lane] = curve[lanes[lane]];
    return LOAD(lanes);
#endif
}

__kernel void paint(Span span, __global const uchar *restrict frames, Palette palette,
                    __global const uchar *restrict curve, __global float *restrict rgba) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    floats red = 0.0f, green, blue;
    if (palette.coloured) {
        red = level_of(frames, palette, palette.first, first) * palette.per_full_scale;
        green = level_of(frames, palette, palette.first + 1, first) * palette.per_full_scale;
        blue = level_of(frames, palette, palette.first + 2, first) * palette.per_full_scale;
    } else {
        for (int acquisition = 0; acquisition < palette.acquisitions; acquisition++)
            for (int k = 0; k < palette.count; k++)
                red += level_of(frames, palette, acquisition * palette.frames + palette.first + k, first);
        red = green = blue = red * (palette.per_full_scale / (palette.count * palette.acquisitions));
    }
    const ints bytes = toned(curve, 0, red) | toned(curve, 1, green) << 8 | toned(curve, 2, blue) << 16;
    STORE(WIDE(as_float)(bytes | as_int(0xff000000u)), rgba + first);
}
