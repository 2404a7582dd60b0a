<!-- slcam under zivid-ros's names. It also takes the arguments of slcam's node.launch. -->
<launch>
  <arg name="serial_number" default="" doc="The camera's serial number; empty for the only camera"/>
  <arg name="rig" default="" doc="The rig file; empty for the one named after the serial number"/>
  <arg name="file_camera_path" default="" doc="A recording to replay instead"/>
  <arg name="simulator" default="false" doc="Scan the simulated scene instead"/>
  <arg name="ns" default="zivid_camera" doc="The namespace of the services and topics"/>
  <arg name="name" default="zivid_camera" doc="The node's name"/>
  <arg name="frame_id" default="zivid_optical_frame" doc="The frame of every message"/>

  <group ns="$(arg ns)">
    <param name="$(arg name)/serial_number" type="str" value="$(arg serial_number)"/>
    <param name="$(arg name)/rig" type="str" value="$(arg rig)"/>
    <param name="$(arg name)/file_camera_path" type="str" value="$(arg file_camera_path)"/>
    <param name="$(arg name)/simulator" type="bool" value="$(arg simulator)"/>
  </group>
  <include file="$(find slcam)/launch/node.launch" pass_all_args="true"/>
</launch>
