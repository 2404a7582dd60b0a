# Builds slcam in a catkin workspace: cargo makes the program, and catkin the message types.
cmake_minimum_required(VERSION 3.10)
project(slcam)

find_package(catkin REQUIRED COMPONENTS geometry_msgs message_generation std_msgs)
catkin_destinations()
option(SLCAM_CAMERAS "Drive cameras and DLP projectors, which needs Aravis 0.8.25 and libusb" ON)

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR}/msg ${PROJECT_SOURCE_DIR}/msg/*.msg)
file(GLOB services RELATIVE ${PROJECT_SOURCE_DIR}/srv ${PROJECT_SOURCE_DIR}/srv/*.srv)
add_message_files(FILES ${messages})
add_service_files(FILES ${services})
generate_messages(DEPENDENCIES geometry_msgs std_msgs)

set(cargo_target ${PROJECT_BINARY_DIR}/cargo)
if(DEFINED ENV{CARGO_TARGET_DIR})
  set(cargo_target $ENV{CARGO_TARGET_DIR})
endif()
if(NOT SLCAM_CAMERAS)
  set(cargo_features --no-default-features)
endif()

# roslaunch looks in the package's own folder, and a shell in bin.
set(program ${CATKIN_DEVEL_PREFIX}/${CATKIN_PACKAGE_BIN_DESTINATION}/slcam)
set(command ${CATKIN_DEVEL_PREFIX}/${CATKIN_GLOBAL_BIN_DESTINATION}/slcam)
add_custom_target(
  slcam_program ALL
  COMMAND scripts/cargo build --release --locked --target-dir ${cargo_target} ${cargo_features}
  COMMAND install -C -D ${cargo_target}/release/slcam ${program}
  COMMAND install -C -D ${cargo_target}/release/slcam ${command}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  VERBATIM)

catkin_package(CATKIN_DEPENDS geometry_msgs message_runtime std_msgs EXPORTED_TARGETS slcam_program)

install(PROGRAMS ${program} DESTINATION ${CATKIN_PACKAGE_BIN_DESTINATION})
install(PROGRAMS ${program} DESTINATION ${CATKIN_GLOBAL_BIN_DESTINATION})
install(DIRECTORY launch rviz udev urdf DESTINATION ${CATKIN_PACKAGE_SHARE_DESTINATION})
