# shellcheck shell=bash
# Source this after `make ros`, so that ROS's tools find this package and its service types.
slcam_root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export ROS_PACKAGE_PATH=$slcam_root${ROS_PACKAGE_PATH:+:$ROS_PACKAGE_PATH}
export PYTHONPATH=$slcam_root/python${PYTHONPATH:+:$PYTHONPATH}
unset slcam_root
