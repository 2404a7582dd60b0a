// The colour image: the mean of the evenly lit planes, through a tone curve that the host tabulates.

#define CURVE_ENTRIES 1021

typedef struct {
    int sample_bytes, plane_stride;
    // Grey is the mean of `count` planes from `first`, in each of `acquisitions` that lie `frames` apart.
    int first, count, acquisitions, frames;
    // Whether red, green and blue follow each other from `first` instead.
    int coloured;
    // On a Bayer sensor, the red pixel of each block of four; else -1. The planes are then grey's, and demosaiced here.
    int red_column, red_row;
    float per_full_scale;
} ColourSource;

INLINE floats sample_of(__global const uchar *frames, ColourSource source, int plane, int first) {
    const size_t index = (size_t)plane * source.plane_stride + first;
    if (source.sample_bytes == 1) return WIDE(convert_float)(LOAD(frames + index));
    return WIDE(convert_float)(LOAD((__global const ushort *)frames + index));
}

INLINE int evenly_lit_plane(ColourSource source, int number) {
    return number / source.count * source.frames + source.first + number % source.count;
}

// For pixels that do not lie side by side.
INLINE ints scattered_samples(__global const uchar *frames, ColourSource source, int plane, ints pixels) {
    IntLanes samples = {pixels};
    for (int lane = 0; lane < LANES; lane++) {
        const size_t index = (size_t)plane * source.plane_stride + samples.lane[lane];
        samples.lane[lane] = source.sample_bytes == 1 ? frames[index] : ((__global const ushort *)frames)[index];
    }
    return samples.all;
}

// Mirrored at the image's edges, which keeps a neighbour's colour.
INLINE ints mirrored(ints at, int extent) {
    at = at < 0 ? -at : at >= extent ? 2 * extent - 2 - at : at;
    return ((at < 0) | (at >= extent)) ? (ints)0 : at;
}

// The exact quotient, rounded. Whole vectors cannot be divided quickly.
INLINE floats mean_of(ints sum, int count) {
    sum += count / 2;
    const ints guess = WIDE(convert_int)(to_floats(sum) * (1.0f / count)), rest = sum - guess * count;
    return to_floats(rest < 0 ? guess - 1 : rest >= count ? guess + 1 : guess);
}

typedef struct {
    floats red, green, blue;
} Levels;

// Bilinear, and to the last bit as frames/bayer.rs does it for a recording.
INLINE Levels demosaiced(__global const uchar *frames, ColourSource source, Span span, int first) {
    const int width = span.width, height = span.pixels / width;
    const int column = first % width, row = first / width;
    const bool is_at_edge = column == 0 || column + LANES >= width || row == 0 || row >= height - 1;
    ints x = column + LANE_NUMBERS, y = row;
    if (is_at_edge) y += x / width, x %= width;
    ints sums[3][3];
    UNROLL for (int place = 0; place < 9; place++) sums[place / 3][place % 3] = 0;
    for (int number = 0; number < source.count * source.acquisitions; number++) {
        const int plane = evenly_lit_plane(source, number);
        UNROLL for (int down = -1; down <= 1; down++) UNROLL for (int right = -1; right <= 1; right++) {
            ints *sum = &sums[down + 1][right + 1];
            if (is_at_edge)
                *sum += scattered_samples(frames, source, plane, mirrored(y + down, height) * width + mirrored(x + right, width));
            else *sum += WIDE(convert_int)(sample_of(frames, source, plane, first + down * width + right));
        }
    }
    const ints own = 4 * sums[1][1], corners = sums[0][0] + sums[0][2] + sums[2][0] + sums[2][2];
    const ints beside = sums[1][0] + sums[1][2], over = sums[0][1] + sums[2][1];
    const ints red_column = (x & 1) == source.red_column, red_row = (y & 1) == source.red_row;
    const int count = 4 * source.count * source.acquisitions;
    Levels levels;
    levels.red = mean_of(red_column ? (red_row ? own : 2 * over) : (red_row ? 2 * beside : corners), count);
    levels.green = mean_of(red_column != red_row ? own : beside + over, count);
    levels.blue = mean_of(red_column ? (red_row ? corners : 2 * beside) : (red_row ? 2 * over : own), count);
    return levels;
}

// A share of full scale as a byte. Without a curve it is linear.
INLINE ints toned(__global const uchar *curve, int channel, floats share) {
    share = min_of(share, (floats)1.0f);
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

__kernel void colourise(Span span, __global const uchar *restrict frames, ColourSource source,
                        __global const uchar *restrict curve, __global float *restrict rgba) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    floats red = 0.0f, green, blue;
    if (source.red_column >= 0) {
        const Levels levels = demosaiced(frames, source, span, first);
        const floats grey = (levels.red + levels.green + levels.blue) * (source.per_full_scale / 3);
        red = source.coloured ? levels.red * source.per_full_scale : grey;
        green = source.coloured ? levels.green * source.per_full_scale : grey;
        blue = source.coloured ? levels.blue * source.per_full_scale : grey;
    } else if (source.coloured) {
        red = sample_of(frames, source, source.first, first) * source.per_full_scale;
        green = sample_of(frames, source, source.first + 1, first) * source.per_full_scale;
        blue = sample_of(frames, source, source.first + 2, first) * source.per_full_scale;
    } else {
        for (int acquisition = 0; acquisition < source.acquisitions; acquisition++)
            for (int k = 0; k < source.count; k++)
                red += sample_of(frames, source, acquisition * source.frames + source.first + k, first);
        red = green = blue = red * (source.per_full_scale / (source.count * source.acquisitions));
    }
    const ints bytes = toned(curve, 0, red) | toned(curve, 1, green) << 8 | toned(curve, 2, blue) << 16;
    STORE(WIDE(as_float)(bytes | as_int(0xff000000u)), rgba + first);
}
