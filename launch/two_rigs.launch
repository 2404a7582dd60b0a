<!-- Two rigs, in the namespaces left and right. They take turns to light the scene. -->
<launch>
  <arg name="left_serial_number" doc="The left rig's camera"/>
  <arg name="left_hand_eye_file" default="" doc="Its hand-eye result"/>
  <arg name="left_settings_file" default="" doc="Its settings"/>
  <arg name="right_serial_number" doc="The right rig's camera"/>
  <arg name="right_hand_eye_file" default="" doc="Its hand-eye result"/>
  <arg name="right_settings_file" default="" doc="Its settings"/>
  <arg name="simulator" default="false" doc="Scan the simulated scene"/>
  <arg name="respawn" default="false" doc="Start a node again when it ends"/>

  <include file="$(dirname)/camera.launch">
    <arg name="ns" value="left"/>
    <arg name="serial_number" value="$(arg left_serial_number)"/>
    <arg name="hand_eye_file" value="$(arg left_hand_eye_file)"/>
    <arg name="settings_file" value="$(arg left_settings_file)"/>
    <arg name="simulator" value="$(arg simulator)"/>
    <arg name="respawn" value="$(arg respawn)"/>
  </include>

  <include file="$(dirname)/camera.launch">
    <arg name="ns" value="right"/>
    <arg name="serial_number" value="$(arg right_serial_number)"/>
    <arg name="hand_eye_file" value="$(arg right_hand_eye_file)"/>
    <arg name="settings_file" value="$(arg right_settings_file)"/>
    <arg name="simulator" value="$(arg simulator)"/>
    <arg name="respawn" value="$(arg respawn)"/>
  </include>
</launch>
