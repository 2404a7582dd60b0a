// Removes the ripple that the projector's pixels put into the code.
//
// In sharp focus a fringe is a staircase, so the code's error repeats with each of the projector's pixels. The focus
// varies over the image, so each tile measures its own error, from the second differences of some of its rows.

typedef struct {
    // Of each difference times that of the ripple's sine, and of its cosine.
    int with_sine, with_cosine;
    int ripple_squares, squares, count;
} GridSums;

#ifdef GRID_TILE_PX

#define GRID_ROW_SPACING 16
// Larger differences are edges.
#define MAX_GRID_DIFFERENCE_PX 1.0f
// Noise alone gives a ripple of this many times its variance in one tile of 20,000.
#define MIN_GRID_VARIANCES 20.0f
// Neighbouring differences share samples, and so their noise.
#define SHARED_NOISE 2.0f
#define GRID_SUM_ONE 4096.0f

// The tile is that of the run's first pixel, and so the same for any number of lanes.
INLINE int grid_tile(int first, int acquisition) {
    const int run = first - first % RUN_PIXELS;
    return acquisition * GRID_TILES + run / WIDTH / GRID_TILE_PX * GRID_TILES_ACROSS + run % WIDTH / GRID_TILE_PX;
}

INLINE void add_to_grid_sum(__global int *sum, ints mask, floats value) {
    add_ints(sum, WIDE(convert_int)(mask ? value * GRID_SUM_ONE : 0.0f));
}

__kernel void measure_pixel_grid(Span span, __global const SAMPLE *restrict frames, int frames_offset, int acquisitions,
                                 __constant Noise *noise, __global GridSums *grid) {
    const int first = first_pixel(span, LANES), run = first - first % RUN_PIXELS, row = run / WIDTH;
    // The ripple can hide from one distance, but not from three.
    const int step = (1 + row / GRID_ROW_SPACING % 3) * ACROSS_STRIPES / INSPECTED_STEP_PX;
    if (first >= span.end || row % GRID_ROW_SPACING != GRID_ROW_SPACING / 2) return;
    if (run < step || run + RUN_PIXELS + step > PIXELS) return;
    for (int acquisition = 0; acquisition < acquisitions; acquisition++) {
        __global const SAMPLE *pixel = own_frames(frames, frames_offset) + (size_t)acquisition * FRAMES * PLANE_STRIDE + first;
        floats cycles = 0.0f, sine = 0.0f, cosine = 0.0f;
        ints counts = -1;
        _Pragma("nounroll") for (int side = -1; side <= 1; side++) {
            Fringes fringes;
            read_fringes(pixel + side * step, noise[acquisition], &fringes);
            const float weight = side == 0 ? -2.0f : 1.0f;
            cycles += weight * fringes.cycles[FINEST];
            sine += weight * sin_cycles(FINEST_PERIOD_PX * fringes.cycles[FINEST]);
            cosine += weight * cos_cycles(FINEST_PERIOD_PX * fringes.cycles[FINEST]);
            // The noise must leave it clear which part of a pixel is seen.
            counts = counts & (fringes.amplitude > FINEST_PERIOD_PX * fringes.deviation) & !fringes.is_clipped;
        }
        const floats difference_px = FINEST_PERIOD_PX * wrapped(cycles);
        counts &= fabs(difference_px) < MAX_GRID_DIFFERENCE_PX;
        __global GridSums *sums = grid + grid_tile(first, acquisition);
        add_to_grid_sum(&sums->with_sine, counts, difference_px * sine);
        add_to_grid_sum(&sums->with_cosine, counts, difference_px * cosine);
        add_to_grid_sum(&sums->ripple_squares, counts, 0.5f * (sine * sine + cosine * cosine));
        add_to_grid_sum(&sums->squares, counts, difference_px * difference_px);
        add_count(&sums->count, counts);
    }
}

INLINE floats without_pixel_grid(floats position_px, __global const GridSums *grid, int first, int acquisition) {
    const GridSums sums = grid[grid_tile(first, acquisition)];
    const float per_square = 1.0f / (sums.ripple_squares + 100.0f * GRID_SUM_ONE);
    const float sine_px = sums.with_sine * per_square, cosine_px = sums.with_cosine * per_square;
    const float variance = SHARED_NOISE * sums.squares * per_square / max(sums.count, 1);
    if (sine_px * sine_px + cosine_px * cosine_px <= MIN_GRID_VARIANCES * variance) return position_px;
    return position_px - sine_px * sin_cycles(position_px) - cosine_px * cos_cycles(position_px);
}

#else
#define without_pixel_grid(position_px, grid, first, acquisition) (position_px)
#endif
