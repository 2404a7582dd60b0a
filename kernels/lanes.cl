// Lets one source serve both kinds of device. A work-item handles LANES neighbouring pixels: one on
// a GPU, a whole vector on a CPU, whose compilers do not vectorise this code across work-items.
//
// A comparison gives 1 for scalars and -1 for vectors, so masks meet only &, |, ! and ?:.

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)

#if LANES == 1
#define WIDE(name) name
#define LOAD(pointer) (*(pointer))
#define STORE(value, pointer) (*(pointer) = (value))
#define ANY(mask) (mask)
#define LANE_NUMBERS 0
#else
#define WIDE(name) JOIN(name, LANES)
#define LOAD(pointer) WIDE(vload)(0, pointer)
#define STORE(value, pointer) (*(__global WIDE(float) *)(pointer) = (value))
#define ANY(mask) any(mask)
#define LANE_NUMBERS (int8)(0, 1, 2, 3, 4, 5, 6, 7)
#endif

typedef WIDE(float) floats;
typedef WIDE(int) ints;

// Inlined and unrolled, the loops over the patterns' tables fold into straight code.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

#define PIXELS (WIDTH * HEIGHT)

INLINE size_t first_pixel(void) { return get_global_id(0) * LANES; }

INLINE floats to_floats(ints value) { return WIDE(convert_float)(value); }

// `pixel` points into the first plane of an acquisition.
INLINE floats sample(__global const SAMPLE *pixel, int plane) {
    return WIDE(convert_float)(LOAD(pixel + (size_t)plane * PLANE_STRIDE));
}

INLINE floats mean_of(__global const SAMPLE *pixel, int first_plane, int count) {
    floats sum = 0.0f;
    UNROLL for (int k = 0; k < count; k++) sum += sample(pixel, first_plane + k);
    return sum * (1.0f / count);
}

// fmin and fmax pay for their care about NaN.
INLINE floats lesser(floats a, floats b) { return a < b ? a : b; }
INLINE floats greater(floats a, floats b) { return a > b ? a : b; }

// The distance from the nearest whole number, -0.5 to 0.5.
INLINE floats wrapped(floats turns) {
#if LANES == 1 || defined(__FAST_RELAXED_MATH__)
    return turns - rint(turns);
#else
    // Adding 1.5 * 2^23 pushes the fraction out of a float; PoCL's rint is far slower.
    return turns - ((turns + 12582912.0f) - 12582912.0f);
#endif
}

// Interleaves four values a pixel. Every buffer is padded to whole vectors.
INLINE void store_interleaved(floats a, floats b, floats c, floats d, __global float4 *to) {
#if LANES == 1
    *to = (float4)(a, b, c, d);
#else
    __global float8 *pairs = (__global float8 *)to;
    pairs[0] = (float8)(a.s0, b.s0, c.s0, d.s0, a.s1, b.s1, c.s1, d.s1);
    pairs[1] = (float8)(a.s2, b.s2, c.s2, d.s2, a.s3, b.s3, c.s3, d.s3);
    pairs[2] = (float8)(a.s4, b.s4, c.s4, d.s4, a.s5, b.s5, c.s5, d.s5);
    pairs[3] = (float8)(a.s6, b.s6, c.s6, d.s6, a.s7, b.s7, c.s7, d.s7);
#endif
}
