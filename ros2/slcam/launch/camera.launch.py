"""Starts the node. With no arguments it opens the only camera."""

import os
import shutil
from pathlib import Path
from typing import Any

from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown

LATCHABLE = (
    "points_xyz",
    "points_xyzrgba",
    "normals_xyz",
    "color_image",
    "depth_image",
    "snr_image",
    "reasons_image",
    "capture_stats",
)
PARAMETERS: dict[str, tuple[type, str]] = {
    "serial_number": (str, "The camera's serial number"),
    "rig": (str, "The rig file"),
    "wait_for_camera_s": (float, "How long to wait for an absent camera"),
    "file_camera_path": (str, "A recording to replay"),
    "simulator": (bool, "Scan the simulated scene"),
    "scene": (str, "A scene file to simulate"),
    "frame_id": (str, "The frame of every message"),
    "projector_frame_id": (str, "The projector's frame"),
    "hand_eye_file": (str, "A hand-eye result to publish to TF"),
    "device": (str, "gpu, cpu, or part of an OpenCL device's or platform's name"),
    "allow_cpu_fallback": (bool, "Use the CPU if the GPU is broken"),
    "rate_hz": (float, "Capture continuously at this rate"),
    "rate_2d_hz": (float, "Take 2D images at this rate, while rate_hz is 0"),
    "box_frame_id": (str, "The TF frame that the box of the region of interest is given in"),
    "bad_captures_directory": (str, "A folder that keeps the latest bad captures"),
    "bad_captures_max_mb": (float, "The most that they may take together"),
    "accept_bad_captures": (bool, "Publish the cloud of a bad capture too, with a warning"),
    "working_directory": (str, "Where relative paths start"),
    "save_directory": (str, "The only folder that services may write in"),
    "use_sim_time": (bool, "Take stamps from /clock"),
    "settings_file": (str, "The settings to start with"),
    "settings_2d_file": (str, "The 2D settings to start with"),
    "max_capture_acquisitions": (int, "How many acquisitions have parameters"),
    "color_space": (str, "linear_rgb or srgb"),
} | {f"use_latched_publisher_for_{it}": (bool, "Keep the last message") for it in LATCHABLE}


def shared_memory_profile() -> dict[str, str]:
    """Fast DDS takes one file, so the user's comes first. Docker's default /dev/shm is too small."""
    has_own = {"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"} & os.environ.keys()
    if has_own or not Path("/dev/shm").is_dir() or shutil.disk_usage("/dev/shm").free < 512 << 20:
        return {}
    return {"FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).parents[1] / "config/shared_memory.xml")}


def start_node(context: LaunchContext) -> list[Node]:
    given = dict(context.launch_configurations)
    if given["serial_number"]:
        # launch writes 0089 or 2229E12 without quotes, and rcl then reads a number. The node drops the colon.
        given["serial_number"] = ":" + given["serial_number"].removeprefix(":")
    values: dict[str, Any] = {
        name: ParameterValue(given[name], value_type=str) if kind is str else parsed(name, kind, given[name])
        for name, (kind, _) in PARAMETERS.items()
        if given[name]
    }
    respawn = parsed("respawn", bool, given["respawn"])
    node = Node(
        package="slcam",
        executable="slcam",
        arguments=["ros2"],
        namespace=given["ns"],
        name=given["name"],
        parameters=[it for it in (given["params_file"], values) if it],
        additional_env=shared_memory_profile(),
        output="screen",
        respawn=respawn,
        respawn_delay=2.0,
        on_exit=None if respawn else Shutdown(),
    )
    return [node]


def parsed(name: str, kind: type, text: str) -> Any:
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise ValueError(f"the argument {name} is {text!r}; it must be a {kind.__name__}") from None


def generate_launch_description() -> LaunchDescription:
    arguments = [
        ("ns", "slcam", "The namespace of the services and topics"),
        ("name", "slcam", "The node's name"),
        ("respawn", "false", "Start the node again when it ends, and do not end the launch"),
        ("params_file", "", "A parameter file; the other arguments override it"),
        *((name, "", text) for name, (_, text) in PARAMETERS.items()),
    ]
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, default, text in arguments
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start_node)])
