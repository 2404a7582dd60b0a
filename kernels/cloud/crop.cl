// Keeps the points inside a region of interest, which is bounded by planes.

// Each plane is positive on the inside.
__kernel void crop(Span span, __global const float *restrict from, __global float *restrict to, Lens lens,
                   __global const float *restrict rays, __constant float4 *planes, int plane_count) {
    const int first = first_pixel(span, LANES);
    if (first >= span.end) return;
    const floats ray_x = LOAD(rays + first), ray_y = LOAD(rays + lens.ray_stride + first);
    floats nearness = LOAD(from + span.margin + first);
    for (int plane = 0; plane < plane_count; plane++)
        nearness = times_point(planes[plane], ray_x, ray_y, nearness) >= 0.0f ? nearness : 0.0f;
    put(nearness, to, span, first);
}
