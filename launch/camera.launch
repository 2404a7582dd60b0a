<!-- Drives a real rig. The other launch files include this one. -->
<launch>
  <arg name="ns" default="slcam" doc="The namespace of the services and topics"/>
  <arg name="name" default="slcam" doc="The node's name"/>
  <arg name="respawn" default="false" doc="Start the node again when it ends"/>
  <arg name="required" default="$(eval not arg('respawn'))" doc="End the launch when the node ends"/>
  <arg name="serial_number" default="" doc="The camera's serial number; empty for the only camera"/>
  <arg name="rig" default="" doc="The rig file; empty for the one named after the serial number"/>
  <arg name="wait_for_camera_s" default="0" doc="How long to wait for an absent camera"/>
  <arg name="file_camera_path" default="" doc="A recording to replay"/>
  <arg name="simulator" default="false" doc="Scan the simulated scene"/>
  <arg name="scene" default="" doc="A scene file to simulate"/>
  <arg name="frame_id" default="" doc="The frame of every message; empty for one named after the namespace"/>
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
  <arg name="node_flags" default="" doc="Flags and remappings for the command `slcam node`"/>

  <node pkg="slcam" type="slcam" args="node $(arg node_flags)" ns="$(arg ns)" name="$(arg name)" output="screen"
        respawn="$(arg respawn)" respawn_delay="1" required="$(arg required)">
    <!-- Without type="str", a serial number such as 00050673 would lose its zeros. -->
    <param name="serial_number" type="str" value="$(arg serial_number)"/>
    <param name="rig" type="str" value="$(arg rig)"/>
    <param name="wait_for_camera_s" type="double" value="$(arg wait_for_camera_s)"/>
    <param name="file_camera_path" type="str" value="$(arg file_camera_path)"/>
    <param name="simulator" type="bool" value="$(arg simulator)"/>
    <param name="scene" type="str" value="$(arg scene)"/>
    <param name="frame_id" type="str" value="$(arg frame_id)"/>
    <param name="device" type="str" value="$(arg device)"/>
    <param name="allow_cpu_fallback" type="bool" value="$(arg allow_cpu_fallback)"/>
    <param name="settings_file" type="str" value="$(arg settings_file)"/>
    <param name="hand_eye_file" type="str" value="$(arg hand_eye_file)"/>
    <param name="rate_hz" type="double" value="$(arg rate_hz)"/>
    <param name="rate_2d_hz" type="double" value="$(arg rate_2d_hz)"/>
    <param name="box_frame_id" type="str" value="$(arg box_frame_id)"/>
    <param name="bad_captures_directory" type="str" value="$(arg bad_captures_directory)"/>
    <param name="bad_captures_max_mb" type="double" value="$(arg bad_captures_max_mb)"/>
    <param name="accept_bad_captures" type="bool" value="$(arg accept_bad_captures)"/>

    <!-- roslaunch starts nodes in ~/.ros, but a relative path means where the user typed it. -->
    <param name="working_directory" command="pwd"/>

    <!-- Leaving one of these out keeps a value that was set elsewhere. -->
    <param name="working_directory" type="str" value="$(arg working_directory)"
           unless="$(eval arg('working_directory') == '')"/>
    <param name="projector_frame_id" type="str" value="$(arg projector_frame_id)"
           unless="$(eval arg('projector_frame_id') == 'auto')"/>
    <param name="save_directory" type="str" value="$(arg save_directory)"
           unless="$(eval arg('save_directory') == '')"/>
    <param name="settings_2d_file" type="str" value="$(arg settings_2d_file)"
           unless="$(eval arg('settings_2d_file') == '')"/>
    <param name="max_capture_acquisitions" type="int" value="$(arg max_capture_acquisitions)"
           unless="$(eval arg('max_capture_acquisitions') == '')"/>
    <param name="color_space" type="str" value="$(arg color_space)"
           unless="$(eval arg('color_space') == '')"/>
    <param name="subscriber_timeout_s" type="double" value="$(arg subscriber_timeout_s)"
           unless="$(eval arg('subscriber_timeout_s') == '')"/>
    <param name="use_latched_publisher_for_points_xyz" type="bool" value="$(arg use_latched_publisher_for_points_xyz)"
           unless="$(eval arg('use_latched_publisher_for_points_xyz') == '')"/>
    <param name="use_latched_publisher_for_points_xyzrgba" type="bool" value="$(arg use_latched_publisher_for_points_xyzrgba)"
           unless="$(eval arg('use_latched_publisher_for_points_xyzrgba') == '')"/>
    <param name="use_latched_publisher_for_color_image" type="bool" value="$(arg use_latched_publisher_for_color_image)"
           unless="$(eval arg('use_latched_publisher_for_color_image') == '')"/>
    <param name="use_latched_publisher_for_depth_image" type="bool" value="$(arg use_latched_publisher_for_depth_image)"
           unless="$(eval arg('use_latched_publisher_for_depth_image') == '')"/>
    <param name="use_latched_publisher_for_snr_image" type="bool" value="$(arg use_latched_publisher_for_snr_image)"
           unless="$(eval arg('use_latched_publisher_for_snr_image') == '')"/>
    <param name="use_latched_publisher_for_normals_xyz" type="bool" value="$(arg use_latched_publisher_for_normals_xyz)"
           unless="$(eval arg('use_latched_publisher_for_normals_xyz') == '')"/>
    <param name="use_latched_publisher_for_reasons_image" type="bool" value="$(arg use_latched_publisher_for_reasons_image)"
           unless="$(eval arg('use_latched_publisher_for_reasons_image') == '')"/>
    <param name="use_latched_publisher_for_capture_stats" type="bool" value="$(arg use_latched_publisher_for_capture_stats)"
           unless="$(eval arg('use_latched_publisher_for_capture_stats') == '')"/>
  </node>
</launch>
