<!-- Shows the captures of a node under zivid-ros's names in rviz. -->
<launch>
  <arg name="ns" default="zivid_camera" doc="The node's namespace"/>
  <arg name="frame_id" default="zivid_optical_frame" doc="The fixed frame"/>
  <include file="$(find slcam)/launch/rviz.launch" pass_all_args="true"/>
</launch>
