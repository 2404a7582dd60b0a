cmake_minimum_required(VERSION 3.14)
project(slcam)

find_package(ament_cmake REQUIRED)

set(SLCAM_PROGRAM "" CACHE FILEPATH "The program, if it is built already")
if(NOT SLCAM_PROGRAM)
  get_filename_component(root ${PROJECT_SOURCE_DIR} REALPATH)
  set(SLCAM_PROGRAM ${PROJECT_BINARY_DIR}/cargo/release/slcam)
  add_custom_target(program ALL
    COMMAND scripts/cargo build --release --locked --target-dir ${PROJECT_BINARY_DIR}/cargo
    WORKING_DIRECTORY ${root}/../..)
endif()
install(PROGRAMS ${SLCAM_PROGRAM} DESTINATION bin RENAME slcam)
install(PROGRAMS ${SLCAM_PROGRAM} DESTINATION lib/slcam RENAME slcam)
install(PROGRAMS samples/capture.py DESTINATION lib/slcam)
install(DIRECTORY config launch rviz DESTINATION share/slcam PATTERN __pycache__ EXCLUDE)
install(FILES urdf/slcam.urdf.xacro DESTINATION share/slcam/urdf)

# Only the C++ sample needs rclcpp.
find_package(rclcpp QUIET)
if(rclcpp_FOUND)
  find_package(sensor_msgs REQUIRED)
  find_package(std_srvs REQUIRED)
  add_executable(capture samples/capture.cpp)
  target_link_libraries(capture rclcpp::rclcpp ${sensor_msgs_TARGETS} ${std_srvs_TARGETS})
  install(TARGETS capture DESTINATION lib/slcam)
endif()

ament_package()
