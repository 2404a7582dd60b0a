"""The manual's walk-through, with the commands that it shows, and the files that a cell is deployed with."""

import math
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
import rospy
import yaml
from harness import ROOT, SLCAM, wait_for
from slcam.srv import SaveLastCapture
from tf2_msgs.msg import TFMessage

PAGE = (ROOT / "docs/picking-cell.md").read_text()
TOOLS = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "tools/bin"
TOP_FACE_M = 0.51, 0.02, 0.07


def test_the_walk_through_ends_with_a_pick_within_a_millimetre(client, tmp_path):
    graph = client.graph
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    lines = [line for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) for line in block.splitlines()]
    launch = next(number for number, line in enumerate(lines) if line.startswith("roslaunch"))
    path = f"{ROOT}:{graph.env['PATH']}"

    def run(script):
        shell = graph.start("bash", "-ec", script, cwd=tmp_path, PATH=path)
        assert shell.exit_code(600) == 0, shell.output()
        return shell.output()

    run("\n".join(lines[:launch]))
    planned, cell = (yaml.safe_load((tmp_path / name).read_text()) for name in ("planned.yaml", "cell.yaml"))
    assert planned["projector"] == cell["projector"] and planned["camera"].items() < cell["camera"].items()
    node = graph.start("bash", "-c", f"{lines[launch]} ns:={client.ns}", cwd=tmp_path)
    node.wait_for_output("is ready")
    output = run(lines[launch + 1].replace("=slcam", f"={client.ns}"))
    pick_m = map(float, re.search(r"pick at (\S+), (\S+), (\S+) m", output).groups())
    print(output)
    assert math.dist(pick_m, TOP_FACE_M) < 0.001

    # The saved capture holds the camera's pose, so its region is the same with no robot.
    client.service("save_last_capture", SaveLastCapture)("last/")
    client.service("save_last_capture", SaveLastCapture)("published.pcd")
    run("slcam decode last -o again.pcd; slcam decode last --settings bin_settings.yaml")
    assert (tmp_path / "again.pcd").read_bytes() == (tmp_path / "published.pcd").read_bytes()


def joints(tmp_path, more=""):
    """Each child's joint, in a robot with the macro."""
    (tmp_path / "robot.xacro").write_text(f"""
        <robot name="cell" xmlns:xacro="http://www.ros.org/wiki/xacro">
          <xacro:include filename="{ROOT}/urdf/slcam.urdf.xacro"/>
          <link name="tool0"/>
          <xacro:slcam parent="tool0" {more}><origin xyz="0.05 0 0.1"/></xacro:slcam>
        </robot>""")
    command = [TOOLS / "xacro", "robot.xacro", "-o", "robot.urdf"]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run(["check_urdf", "robot.urdf"], cwd=tmp_path, check=True)
    robot = ElementTree.parse(tmp_path / "robot.urdf")
    assert robot.find("link[@name='slcam_link']/collision/geometry/box") is not None
    return {it.find("child").get("link"): it for it in robot.iter("joint")}


def test_the_macro_has_rep_103_s_frames_and_leaves_the_node_its_own(tmp_path):
    assert set(joints(tmp_path)) == {"slcam_link", "slcam_nominal_optical_frame"}
    optical = joints(tmp_path, 'use_nominal_pose="true"')["slcam_optical_frame"]
    angles = [math.degrees(float(it)) for it in optical.find("origin").get("rpy").split()]
    assert angles == pytest.approx([-90, 0, -90])


def test_two_rigs_launch_with_frames_of_their_own(graph):
    serials = "left_serial_number:=1", "right_serial_number:=2"
    graph.start("roslaunch", "slcam", "two_rigs.launch", *serials, "simulator:=true")
    parents = set()
    tf = rospy.Subscriber("/tf_static", TFMessage, lambda it: parents.add(it.transforms[0].header.frame_id))
    wait_for(lambda: {"left_optical_frame", "right_optical_frame"} <= parents, "both rigs")
    tf.unregister()


def test_a_cmake_project_finds_the_installed_types(tmp_path):
    root = f"DESTDIR={tmp_path}/root", "PREFIX=/usr", f"PROGRAM={SLCAM}"
    subprocess.run(["make", "-s", "install", *root], cwd=ROOT, check=True)
    (tmp_path / "client.cpp").write_text(
        "#include <slcam/FindBoard.h>\nint main() { slcam::FindBoard call; }"
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.10)
        project(client CXX)
        find_package(catkin REQUIRED COMPONENTS slcam)
        add_executable(client client.cpp)
        target_include_directories(client PRIVATE ${catkin_INCLUDE_DIRS})
        target_link_libraries(client ${catkin_LIBRARIES})
        """)
    options = f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr", "-DPYTHON_EXECUTABLE=/usr/bin/python3"
    subprocess.run(["cmake", "-B", "build", *options], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=tmp_path, check=True)
