<!-- Drives a real rig. It also takes node.launch's arguments. -->
<launch>
  <arg name="serial_number" default="" doc="The camera's serial number; empty for the only camera"/>
  <arg name="rig" default="" doc="The rig file; empty for the one named after the serial number"/>
  <arg name="wait_for_camera_s" default="0" doc="How long to wait for an absent camera"/>
  <arg name="ns" default="slcam" doc="The namespace of the services and topics"/>
  <arg name="name" default="slcam" doc="The node's name"/>

  <group ns="$(arg ns)">
    <!-- Without type="str", 00050673 would lose its zeros. -->
    <param name="$(arg name)/serial_number" type="str" value="$(arg serial_number)"/>
    <param name="$(arg name)/rig" type="str" value="$(arg rig)"/>
    <param name="$(arg name)/wait_for_camera_s" type="double" value="$(arg wait_for_camera_s)"/>
    <param name="$(arg name)/file_camera_path" type="str" value=""/>
    <param name="$(arg name)/simulator" value="false"/>
  </group>
  <include file="$(dirname)/node.launch" pass_all_args="true"/>
</launch>
