// A ray of the projector lights one point. Where two points claim it, the fainter is a reflection.

// The projector's image in cells, each of which several camera pixels see.
typedef struct {
    float4 column, row, depth;
    int width, height, ray_stride;
    // Points this close in nearness are one surface.
    float same_surface;
} Cells;

// A claim holds a strength's top bits above a nearness's, so that the greatest is the strongest.
#define NEARNESS_BITS 22
#define DROPPED_BITS (31 - NEARNESS_BITS)
// At an edge two surfaces rightly share a cell, so a rival must hold those this far around it too.
#define CELL_REACH 2

INLINE uint claim_of(float strength, float nearness) {
    const uint faintest = as_uint(1.0f / 1024.0f);
    const uint rank = min((max(as_uint(strength), faintest) - faintest) >> 18, 1023u);
    return rank << NEARNESS_BITS | as_uint(nearness) >> DROPPED_BITS;
}

// The cell that lights a pixel's point, or -1.
INLINE int cell_of(Cells cells, __global const float *rays, int pixel, float nearness) {
    const float4 point = (float4)(rays[pixel], rays[cells.ray_stride + pixel], 1.0f, nearness);
    const float depth = dot(cells.depth, point), column = dot(cells.column, point) / depth, row = dot(cells.row, point) / depth;
    const bool inside = column >= CELL_REACH && column < cells.width - CELL_REACH && row >= CELL_REACH && row < cells.height - CELL_REACH;
    return nearness > 0.0f && inside ? (int)row * cells.width + (int)column : -1;
}

__kernel void clear_claims(Span span, Cells cells, __global uint *claims) {
    const int pixel = first_pixel(span, 1);
    if (pixel >= span.end) return;
    for (int cell = pixel; cell < cells.width * cells.height; cell += span.pixels) claims[cell] = 0;
}

__kernel void claim_rays(Span span, __global const float *nearness, Cells cells, __global const float *rays,
                         __global const float *strengths, __global uint *claims) {
    const int pixel = first_pixel(span, 1);
    if (pixel >= span.end) return;
    const float own = nearness[span.margin + pixel];
    const int cell = cell_of(cells, rays, pixel, own);
    if (cell >= 0) atomic_max(claims + cell, claim_of(strengths[span.margin + pixel], own));
}

__kernel void drop_outshone(Span span, __global const float *restrict from, __global float *restrict to, Cells cells,
                            __global const float *restrict rays, __global const float *restrict strengths,
                            __global const uint *restrict claims) {
    const int pixel = first_pixel(span, 1);
    if (pixel >= span.end) return;
    const float own = from[span.margin + pixel];
    const int cell = cell_of(cells, rays, pixel, own);
    bool outshone = cell >= 0;
    for (int probe = 0; probe < 5 && outshone; probe++) {
        const int right = probe & 1 ? CELL_REACH : -CELL_REACH, down = probe & 2 ? CELL_REACH : -CELL_REACH;
        const uint claim = claims[probe == 0 ? cell : cell + down * cells.width + right];
        const float rival = as_float((claim & ((1u << NEARNESS_BITS) - 1)) << DROPPED_BITS);
        outshone = claim > claim_of(strengths[span.margin + pixel], own) && fabs(rival - own) > cells.same_surface;
    }
    to[span.margin + pixel] = outshone ? 0.0f : own;
}
