<!-- Scans a simulated scene. It also takes node.launch's arguments. -->
<launch>
  <arg name="ns" default="slcam" doc="The namespace of the services and topics"/>
  <arg name="name" default="slcam" doc="The node's name"/>

  <group ns="$(arg ns)">
    <param name="$(arg name)/file_camera_path" type="str" value=""/>
    <param name="$(arg name)/simulator" value="true"/>
  </group>
  <include file="$(dirname)/node.launch" pass_all_args="true"/>
</launch>
