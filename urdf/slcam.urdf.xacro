<?xml version="1.0"?>
<!--
  A rig for a robot's description. NAME_link is at the camera's lens, with x forward and z up, and the projector is on
  its right.

  The node puts NAME_optical_frame, the frame of its clouds, where the hand-eye calibration has found it. A frame can
  have only one parent, so the macro leaves that one out. Until there is a calibration, use_nominal_pose adds it.
-->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="slcam_optical_frame" params="frame parent">
    <link name="${frame}"/>
    <joint name="${frame}_joint" type="fixed">
      <parent link="${parent}"/>
      <child link="${frame}"/>
      <origin rpy="${-pi / 2} 0 ${-pi / 2}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="slcam"
               params="parent *origin name:=slcam baseline_m:=0.18 margin_m:=0.07 depth_m:=0.15 height_m:=0.08
                       use_nominal_pose:=false">
    <link name="${name}_link">
      <visual>
        <origin xyz="${-depth_m / 2} ${-baseline_m / 2} 0"/>
        <geometry>
          <box size="${depth_m} ${fabs(baseline_m) + 2 * margin_m} ${height_m}"/>
        </geometry>
      </visual>
      <collision>
        <origin xyz="${-depth_m / 2} ${-baseline_m / 2} 0"/>
        <geometry>
          <box size="${depth_m} ${fabs(baseline_m) + 2 * margin_m} ${height_m}"/>
        </geometry>
      </collision>
    </link>
    <joint name="${name}_joint" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}_link"/>
      <xacro:insert_block name="origin"/>
    </joint>

    <xacro:slcam_optical_frame frame="${name}_nominal_optical_frame" parent="${name}_link"/>
    <xacro:if value="${use_nominal_pose}">
      <xacro:slcam_optical_frame frame="${name}_optical_frame" parent="${name}_link"/>
    </xacro:if>
  </xacro:macro>
</robot>
