<!-- slcam under zivid-ros's names. -->
<launch>
  <!-- roslaunch lets an include set only the arguments that a file declares itself. -->
  <arg name="ns" default="zivid_camera" doc="The namespace of the services and topics"/>
  <arg name="name" default="zivid_camera" doc="The node's name"/>
  <arg name="respawn" default="false" doc="Start the node again when it ends"/>
  <arg name="required" default="$(eval not arg('respawn'))" doc="End the launch when the node ends"/>
  <arg name="serial_number" default="" doc="The camera's serial number; empty for the only camera"/>
  <arg name="rig" default="" doc="The rig file; empty for the one named after the serial number"/>
  <arg name="wait_for_camera_s" default="0" doc="How long to wait for an absent camera"/>
  <arg name="file_camera_path" default="" doc="A recording to replay"/>
  <arg name="simulator" default="false" doc="Scan the simulated scene"/>
  <arg name="scene" default="" doc="A scene file to simulate"/>
  <arg name="frame_id" default="" doc="The frame of every message; empty for zivid_optical_frame"/>
  <arg name="device" default="auto" doc="gpu, cpu, or part of an OpenCL device's or platform's name"/>
  <arg name="allow_cpu_fallback" default="false" doc="Use the CPU if the GPU is broken"/>
  <arg name="settings_file" default="" doc="The settings to start with; empty for the defaults"/>
  <arg name="rate_hz" default="0" doc="Capture continuously at this rate; 0 for only when asked"/>
  <arg name="rate_2d_hz" default="0" doc="Take 2D images at this rate, while rate_hz is 0"/>
  <arg name="box_frame_id" default="" doc="The TF frame that the box of the region of interest is given in"/>
  <arg name="bad_captures_directory" default="" doc="A folder that keeps the latest bad captures"/>
  <arg name="bad_captures_max_mb" default="500" doc="The most that they may take together"/>
  <arg name="accept_bad_captures" default="false" doc="Publish the cloud of a bad capture too, with a warning"/>
  <arg name="projector_frame_id" default="auto" doc="The projector's frame; empty for none"/>
  <arg name="working_directory" default="" doc="Where relative paths start; empty for where roslaunch runs"/>
  <arg name="save_directory" default="" doc="The only folder that capture_and_save may write in"/>
  <arg name="hand_eye_file" default="" doc="A hand-eye result to publish to TF"/>
  <arg name="settings_2d_file" default="" doc="The 2D settings to start with"/>
  <arg name="max_capture_acquisitions" default="" doc="The number of acquisition servers"/>
  <arg name="color_space" default="" doc="linear_rgb or srgb"/>
  <arg name="subscriber_timeout_s" default="" doc="Disconnect a subscriber that takes nothing for this long"/>
  <arg name="use_latched_publisher_for_points_xyz" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_points_xyzrgba" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_color_image" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_depth_image" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_snr_image" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_normals_xyz" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_reasons_image" default="" doc="Keep the last message for later subscribers"/>
  <arg name="use_latched_publisher_for_capture_stats" default="" doc="Keep the last message for later subscribers"/>
  <arg name="node_flags" default="--zivid-names" doc="Flags and remappings for the command `slcam node`"/>

  <include file="$(find slcam)/launch/camera.launch" pass_all_args="true"/>
</launch>
