# catkin does not look for packages inside another: link this folder into the workspace to have it.
cmake_minimum_required(VERSION 3.10)
project(zivid_camera)

find_package(catkin REQUIRED COMPONENTS dynamic_reconfigure roscpp sensor_msgs)
find_package(slcam QUIET)
catkin_destinations()

get_filename_component(here ${CMAKE_CURRENT_SOURCE_DIR} REALPATH)
get_filename_component(checkout ${here}/../.. ABSOLUTE)
if(slcam_FOUND)
  set(program ${slcam_PREFIX}/${CATKIN_GLOBAL_LIBEXEC_DESTINATION}/slcam/slcam)
else()
  set(program ${checkout}/slcam)
endif()
set(python ${CATKIN_DEVEL_PREFIX}/${CATKIN_GLOBAL_PYTHON_DESTINATION})
set(include ${CATKIN_DEVEL_PREFIX}/${CATKIN_GLOBAL_INCLUDE_DESTINATION})
file(MAKE_DIRECTORY ${include})

file(GLOB sources ${checkout}/srv/*.srv ${checkout}/src/settings/*.rs)
add_custom_command(
  OUTPUT ${include}/zivid_camera/SettingsConfig.h
  COMMAND ${CATKIN_ENV} ${PYTHON_EXECUTABLE} ${checkout}/scripts/ros-types.py zivid_camera
          --slcam ${program} --python ${python} --include ${include}
  DEPENDS ${sources} ${checkout}/scripts/ros-types.py ${slcam_EXPORTED_TARGETS}
  VERBATIM)
add_custom_target(zivid_camera_gencfg ALL DEPENDS ${include}/zivid_camera/SettingsConfig.h)
# Clients' build files wait for these by name.
foreach(name generate_messages generate_messages_cpp generate_messages_py gencpp)
  add_custom_target(zivid_camera_${name})
  add_dependencies(zivid_camera_${name} zivid_camera_gencfg)
endforeach()

catkin_package(
  INCLUDE_DIRS ${include}
  CATKIN_DEPENDS dynamic_reconfigure roscpp sensor_msgs
  EXPORTED_TARGETS zivid_camera_gencfg)

install(DIRECTORY ${include}/zivid_camera DESTINATION ${CATKIN_GLOBAL_INCLUDE_DESTINATION})
install(DIRECTORY ${python}/zivid_camera DESTINATION ${CATKIN_GLOBAL_PYTHON_DESTINATION})
install(DIRECTORY launch DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})
install(PROGRAMS zivid_camera_node DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
