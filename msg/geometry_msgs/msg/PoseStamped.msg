Header header
Pose pose
