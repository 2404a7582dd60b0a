// Tells light from noise. The host measures the noise of each acquisition.

// The periodic error of a group's phase: the host's `PhaseError`.
#define HARMONICS 5
typedef struct {
    float harmonics[HARMONICS];
} PhaseError;

typedef struct {
    float dark_variance;
    float variance_per_level;
    // Stray light from the lit scene puts weaker fringes than this into shadows.
    float min_amplitude;
    // The lowest sample that counts as clipped.
    float clip_level;
    // Scales this acquisition's levels to the darkest one's.
    float to_darkest;
#if PHASE_GROUPS > 0
    PhaseError phase_errors[PHASE_GROUPS];
#endif
} Noise;

// Pure noise passes this ratio in one pixel of 25,000.
#define MIN_LIT_SNR 4.5f

INLINE floats variance_at(Noise noise, floats mean) { return noise.dark_variance + noise.variance_per_level * mean; }
