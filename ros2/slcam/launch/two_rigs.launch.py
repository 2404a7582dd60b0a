"""Two rigs, in the namespaces left and right. They take turns to light the scene."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

# Each with its default. A serial number must be given.
OWN_ARGUMENTS = {"serial_number": None, "hand_eye_file": "", "settings_file": ""}


def generate_launch_description() -> LaunchDescription:
    actions = []
    for side in "left", "right":
        for name, default in OWN_ARGUMENTS.items():
            actions.append(DeclareLaunchArgument(f"{side}_{name}", default_value=default))
        own = [(name, LaunchConfiguration(f"{side}_{name}")) for name in OWN_ARGUMENTS]
        camera = IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(Path(__file__).with_name("camera.launch.py"))),
            launch_arguments=[("ns", side), *own],
        )
        # The group keeps these arguments from the next include.
        actions.append(GroupAction([camera]))
    return LaunchDescription(actions)
