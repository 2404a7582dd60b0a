# What one 3D capture gave, and what it took. The header is that of its cloud.
std_msgs/Header header
uint32 width
uint32 height
uint32 valid_points

# Waiting for another rig to turn its light off.
float64 light_wait_ms
# Waiting for the camera.
float64 acquire_ms
# Frames to the OpenCL device; it overlaps the acquisition where the camera allows.
float64 upload_ms
# The kernels, filters included.
float64 decode_ms
# Results to the host.
float64 download_ms

# good, suspect or bad. A bad capture has no cloud and no valid points, unless ~accept_bad_captures is set.
string verdict
# What is wrong, the most serious first: each finding's code, and its cause and remedy in words.
string[] finding_codes
string[] findings
# The number of pixels that have each value in reasons/image.
uint32[] pixels_by_reason

# What each acquisition was exposed with, after the rig's rounding. Empty if a recording does not say.
uint32[] exposure_times_us
float64[] gains
float64[] brightnesses
