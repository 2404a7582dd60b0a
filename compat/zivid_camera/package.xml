<?xml version="1.0"?>
<package format="3">
  <name>zivid_camera</name>
  <!-- The version of zivid-ros whose interface this is. -->
  <version>2.5.0</version>
  <description>
    Lets programs written for zivid-ros run with slcam. It is not Zivid's, and drives no Zivid camera.
  </description>
  <maintainer email="maintainers@slcam.invalid">The slcam maintainers</maintainer>
  <license>MIT</license>
  <license>Apache-2.0</license>

  <buildtool_depend>catkin</buildtool_depend>
  <build_depend>message_generation</build_depend>
  <depend>dynamic_reconfigure</depend>
  <depend>message_runtime</depend>
  <depend>roscpp</depend>
  <depend>sensor_msgs</depend>
  <depend>slcam</depend>
  <exec_depend>roslib</exec_depend>
</package>
