// A pixel whose coarse patterns are too faint to tell its period takes them from its neighbours as well. Its
// finest fringes stay its own.
//
// Neighbours count in opposite pairs, and only if nothing shows an edge between the three pixels: not their
// finest phases, not their amplitudes, and not their coarse patterns.

// Wide stripes are found by a pass of their own.
#if GRAY_BITS > 0 && !defined(AMBIGUOUS_LEVEL)
#define READS_BITS 1
#else
#define READS_BITS 0
#endif

// All that one pixel's frames show.
typedef struct {
#if PHASE_GROUPS > 0
    Fringes fringes;
#endif
#if READS_BITS
    GrayBits bits;
#endif
#if SINGLES > 0
    Singles singles;
#endif
    // The number of pixels whose coarse patterns it holds.
    floats pixels;
} Signal;

INLINE void read_signal(__global const SAMPLE *pixel, Noise noise, Signal *signal) {
#if PHASE_GROUPS > 0
    read_fringes(pixel, noise, &signal->fringes);
#endif
#if READS_BITS
    read_bits(pixel, noise, &signal->bits);
#endif
    signal->pixels = 1.0f;
}

#ifndef AMBIGUOUS_LEVEL

// Noise may part two phases of one surface by this many standard deviations, and its shape by these cycles more.
#define SURFACE_NOISES 2.5f
#define SURFACE_CYCLES 0.01f
#define MAX_ADVANCE_CYCLES 0.35f
#define MAX_AMPLITUDE_RATIO 2.5f
// The mean agreement is 1 in a stripe's middle, and falls to a third at its edges.
#define MIN_PARITY_AGREEMENT 0.15f
#define MIN_CONFIRMING_PIXELS 5.0f

#if PHASE_GROUPS > 0

// How much farther along the projector `other` is.
INLINE floats ahead_px(const Fringes *own, const Fringes *other) {
    return FINEST_PERIOD_PX * wrapped(other->cycles[FINEST] - own->cycles[FINEST]);
}

// How much more a coarser group has advanced from `own` to `other` than the finest one has.
INLINE floats excess_cycles(const Fringes *own, const Fringes *other, int group) {
    return wrapped(other->cycles[group] - own->cycles[group] - ahead_px(own, other) * (1.0f / PHASE_PERIOD_PX[group]));
}

INLINE ints fringes_continue(const Fringes *a, const Fringes *own, const Fringes *b) {
    const floats faintest = min_of(own->amplitude, min_of(a->amplitude, b->amplitude));
    const floats brightest = max_of(own->amplitude, max_of(a->amplitude, b->amplitude));
    const floats noise_cycles = SURFACE_NOISES * 0.5f * M_1_PI_F * own->deviation / own->amplitude;
    const floats to_a = ahead_px(own, a) * (1.0f / FINEST_PERIOD_PX), to_b = ahead_px(own, b) * (1.0f / FINEST_PERIOD_PX);
    ints continues = (brightest < MAX_AMPLITUDE_RATIO * faintest) & !(a->is_clipped | b->is_clipped)
                     & (fabs(to_a) < MAX_ADVANCE_CYCLES) & (fabs(to_a + to_b) < sqrt(6.0f) * noise_cycles + SURFACE_CYCLES);
    UNROLL for (int group = 0; group < FINEST; group++) continues &=
        fabs(excess_cycles(a, b, group)) < 2.0f * noise_cycles + SURFACE_CYCLES;
    return continues;
}

#endif

#if READS_BITS

// Three pixels in a row cross one edge of the coarser stripes at most.
INLINE ints bits_continue(const GrayBits *a, const GrayBits *own, const GrayBits *b) {
    const floats weak = weak_below(own);
    ints changes = 0;
    UNROLL for (int bit = 0; bit < POOLED_BITS; bit++) {
        const floats highest = max_of(own->differences[bit], max_of(a->differences[bit], b->differences[bit]));
        const floats lowest = min_of(own->differences[bit], min_of(a->differences[bit], b->differences[bit]));
        changes += ((highest > weak) & (lowest < -weak)) & 1;
    }
    return (changes <= 1) & (max_of(a->strongest, b->strongest) < MAX_AMPLITUDE_RATIO * min_of(a->strongest, b->strongest));
}

#if FRINGES_TELL_PARITY
// Positive if the bits, weak ones too, give a stripe that the fringes agree with. Any one wrong bit turns an even
// stripe into an odd one, and those have opposite halves of the fringes.
INLINE floats parity_agreement(const Signal *signal) {
    const floats even_centre_px = GRAY_ORIGIN_PX + 0.5f * STRIPE_PX;
    floats agreement = cos_cycles(level_cycles(&signal->fringes, 0) - even_centre_px * (0.5f / STRIPE_PX));
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) agreement = signal->bits.differences[bit] > 0.0f ? -agreement : agreement;
    return agreement;
}
#endif

#endif

INLINE bool has_neighbours(int first) {
    const int run = first - first % RUN_PIXELS;
    return run > WIDTH && run + RUN_PIXELS + WIDTH < PIXELS;
}

// Where `wanted`, makes the coarse patterns of `own` the mean over it and its neighbours.
INLINE void add_neighbours(Signal *own, __global const SAMPLE *pixel, Noise noise, int first, ints wanted) {
    const ints column = (first + LANE_NUMBERS) % WIDTH;
    wanted &= (column > 0) & (column < WIDTH - 1);
    Signal sums = {0}, a = *own, b;
#if FRINGES_TELL_PARITY
    floats agreement = parity_agreement(own);
#endif
    // A loop with one reading in it compiles much faster than eight readings.
    _Pragma("nounroll") for (int side = 0; side < 8; side++, a = b) {
        const int offset = side < 2 ? 1 : WIDTH - 2 + side / 2;
        read_signal(side % 2 ? pixel + offset : pixel - offset, noise, &b);
        if (side % 2 == 0) continue;
        ints counts = wanted;
#if PHASE_GROUPS > 0
        counts &= fringes_continue(&a.fringes, &own->fringes, &b.fringes);
#endif
#if READS_BITS
        counts &= bits_continue(&a.bits, &own->bits, &b.bits);
        UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) sums.bits.differences[bit] +=
            counts ? a.bits.differences[bit] + b.bits.differences[bit] : 0.0f;
#endif
#if PHASE_GROUPS > 0
        UNROLL for (int group = 0; group < FINEST; group++) sums.fringes.cycles[group] +=
            counts ? excess_cycles(&own->fringes, &a.fringes, group) + excess_cycles(&own->fringes, &b.fringes, group) : 0.0f;
#endif
#if FRINGES_TELL_PARITY
        agreement += counts ? parity_agreement(&a) + parity_agreement(&b) : 0.0f;
#endif
#if SINGLES > 0
        add_singles(&own->singles, pixel - offset, noise, &a.fringes, ahead_px(&own->fringes, &a.fringes), counts);
        add_singles(&own->singles, pixel + offset, noise, &b.fringes, ahead_px(&own->fringes, &b.fringes), counts);
#endif
        own->pixels += counts ? (floats)2.0f : (floats)0.0f;
    }
    const floats share = 1.0f / own->pixels;
#if PHASE_GROUPS > 0
    UNROLL for (int group = 0; group < FINEST; group++) own->fringes.cycles[group] += share * sums.fringes.cycles[group];
#endif
#if READS_BITS
    // A bit that the pixel can read stays its own.
    const floats weak = weak_below(&own->bits);
    UNROLL for (int bit = 0; bit < GRAY_BITS; bit++) {
        const floats alone = own->bits.differences[bit];
        own->bits.differences[bit] = fabs(alone) > weak ? alone : share * (alone + sums.bits.differences[bit]);
    }
    own->bits.deviation *= sqrt(share);
#endif
#if FRINGES_TELL_PARITY
    own->bits.is_confirmed = (own->pixels >= MIN_CONFIRMING_PIXELS) & (share * agreement > MIN_PARITY_AGREEMENT);
#endif
}

#endif
