<!-- The node and the arguments that every source of frames shares. Include it from a file that
     sets the source's parameters under "$(arg ns)/$(arg name)". -->
<launch>
  <arg name="ns" default="slcam" doc="The namespace of the services and topics"/>
  <arg name="name" default="slcam" doc="The node's name"/>
  <arg name="frame_id" default="slcam_optical_frame" doc="The frame of every message"/>
  <arg name="device" default="auto" doc="gpu, cpu, or part of an OpenCL device's or platform's name"/>
  <arg name="allow_cpu_fallback" default="false" doc="Use the CPU if the GPU is broken"/>
  <arg name="required" default="true" doc="End the launch when the node ends"/>

  <node pkg="slcam" type="slcam" args="node" ns="$(arg ns)" name="$(arg name)" output="screen"
        required="$(arg required)">
    <param name="frame_id" type="str" value="$(arg frame_id)"/>
    <param name="device" type="str" value="$(arg device)"/>
    <param name="allow_cpu_fallback" type="bool" value="$(arg allow_cpu_fallback)"/>
    <!-- roslaunch starts nodes in ~/.ros, but a relative path means where the user typed it. -->
    <param name="working_directory" command="pwd"/>
  </node>
</launch>
