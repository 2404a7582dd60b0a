# shellcheck shell=bash
# Source this after `make ros`, so that ROS's tools, Python and C++ compilers find this package and
# its types. zivid_camera comes last on each path, so that a real one is not hidden.
slcam_root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export ROS_PACKAGE_PATH=$slcam_root${ROS_PACKAGE_PATH:+:$ROS_PACKAGE_PATH}:$slcam_root/compat
export PYTHONPATH=$slcam_root/python${PYTHONPATH:+:$PYTHONPATH}:$slcam_root/compat/python
export CPLUS_INCLUDE_PATH=$slcam_root/include${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}:$slcam_root/compat/include
unset slcam_root
