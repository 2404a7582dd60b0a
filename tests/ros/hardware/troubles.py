"""What goes on around a node during the soak."""

import contextlib
import io
import itertools
import random
import signal
import socket
import struct
import time

from dynamic_reconfigure.msg import BoolParameter, Config, IntParameter
from dynamic_reconfigure.srv import Reconfigure
from harness import block, handshake, read_block, wait_for
from slcam.srv import IsConnected, LoadSettingsFromFile

TOPICS = ["points/xyz", "points/xyzrgba", "depth/image", "color/image_color", "snr/image", "normals/xyz"]
# The outlier filter's default suits real sensors, whose pixels are ten times closer.
SETTINGS = """
format: 1
Settings:
  Acquisitions: [Acquisition: {{ExposureTime: {exposure_us}}}]
  Sampling: {{Pixel: {sampling}}}
  Processing: {{Filters: {{Outlier: {{Removal: {{Enabled: yes, Threshold: 40}}}}}}}}
"""


class Refused(Exception):
    """The node answered a call with an error."""


def call(stream, service, *fields):
    request = io.BytesIO()
    service._request_class(*fields).serialize(request)
    stream.write(block(request.getvalue()))
    stream.flush()
    succeeded, body = stream.read(1) == b"\1", read_block(stream)
    if not succeeded:
        raise Refused(body.decode())
    return service._response_class().deserialize(body)


class Troubles:
    def __init__(self, bench, master, address, is_stereo):
        self.bench, self.graph, self.master, self.address = bench, bench.graph, master, address
        self.dice = random.Random(1)
        self.visits = 0
        # From when to when a device or the scene was away.
        self.outages = []
        # When each change of settings was asked for and confirmed, and the pixels a side of its points.
        self.changes = []
        self.choices = itertools.cycle(itertools.product([9000, 7000], [1, 2]))
        self.incidents = itertools.cycle(
            [
                lambda: self.drop_out("unplug-after 3", "camera"),
                self.restart_master,
                lambda: self.drop_out("unplug projector", "projector"),
                self.freeze_and_kill_rostopic,
                lambda: self.drop_out("unplug camera", "camera", "second " * is_stereo),
                lambda: self.bench.tell("lose-frame 2"),
                self.take_scene_away,
            ]
        )

    def ask(self, name, service, *fields):
        with handshake(self.address, service=name)[0] as stream:
            return call(stream, service, *fields)

    def change_settings(self):
        (exposure_us, block_px), asked = next(self.choices), time.time()
        path = self.bench.folder / "settings.yaml"
        path.write_text(SETTINGS.format(exposure_us=exposure_us, sampling=["all", "by2x2"][block_px - 1]))
        self.ask("/load_settings_from_file", LoadSettingsFromFile, str(path))
        self.changes.append((asked, time.time(), block_px))
        reflections = BoolParameter("processing_filters_reflection_removal_enabled", exposure_us == 7000)
        self.ask("/settings/set_parameters", Reconfigure, Config(bools=[reflections]))
        longer = IntParameter("exposure_time", exposure_us + 500)
        self.ask("/settings/acquisition_0/set_parameters", Reconfigure, Config(ints=[longer]))

    def keep_changing_settings(self, done):
        while not done.wait(self.dice.uniform(0.5, 2)):
            self.change_settings()

    def keep_visiting(self, done):
        """Subscribers that read a little or nothing, and leave politely or as if killed."""
        present = []
        while not done.wait(0.1):
            self.visits += 1
            fields = [f"topic=/{self.dice.choice(TOPICS)}", "md5sum=*", f"callerid=/visitor{self.visits}"]
            visitor = socket.socket()
            visitor.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            visitor.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", self.visits % 2, 0))
            visitor.connect(self.address)
            visitor.sendall(block(b"".join(block(field.encode()) for field in fields)))
            visitor.setblocking(False)
            present.append(visitor)
            with contextlib.suppress(OSError):
                self.dice.choice(present).recv(1 << 16)
            if len(present) > 20:
                # The first few stay for the whole round, and clog.
                present.pop(self.dice.randrange(4, len(present))).close()
        for visitor in present:
            visitor.close()

    def take_scene_away(self):
        """Until a capture has been refused as bad."""

        def count():
            return self.graph.node.output().count("the capture is bad")

        start, before = time.time(), count()
        self.bench.tell("board 5 0 1 0 0 0")
        wait_for(lambda: count() > before, "a bad capture")
        self.bench.tell("demo")
        self.outages.append((start, time.time()))

    def drop_out(self, command, device, which=""):
        def is_connected():
            return self.ask("/is_connected", IsConnected).is_connected

        start = time.time()
        self.bench.tell(which + command)
        wait_for(lambda: not is_connected(), f"the node to miss its {device}")
        self.bench.tell(f"{which}replug {device}")
        wait_for(is_connected, f"the node to find its {device} again")
        self.outages.append((start, time.time()))

    def restart_master(self):
        before = self.graph.offers("/slcam")
        self.master.send(signal.SIGKILL)
        self.master.exit_code()
        self.master = self.graph.start_master()
        wait_for(lambda: self.graph.offers("/slcam") == before, "the node to register again")

    def freeze_and_kill_rostopic(self):
        def is_subscribed():
            return any("rostopic" in name for name in self.graph.subscribers("/slcam", "/points/xyz"))

        rostopic = self.graph.start("rostopic", "hz", "/points/xyz")
        wait_for(is_subscribed, "rostopic")
        rostopic.send(signal.SIGSTOP)
        time.sleep(1)
        rostopic.send(signal.SIGKILL)
        wait_for(lambda: not is_subscribed(), "the node to forget rostopic")
