"""A cloud's way from ready to a roscpp subscriber's callback: the node beside a roscpp publisher.

roscpp starts with the same bytes in a finished message. The node's time is counted from its stamp,
less its kernels' time, so it includes the host's share of decoding. Run it through scripts/isolated.
"""

import sys
from statistics import median

import graph
import harness


def main() -> None:
    parser = harness.parser(__doc__, runs=41)
    harness.add_recordings(parser)
    arguments = parser.parse_intermixed_args()
    for recording, _ in harness.recordings(arguments.slcam, arguments.recordings):
        with graph.master(), graph.replay(arguments.slcam, recording), graph.running(graph.PEER, "relay"):
            reports = graph.ask_peer("compare", arguments.runs)
        if not all(it["same"] for it in reports):
            sys.exit("roscpp's cloud is not the node's")
        roscpp_ms = median(it["roscpp_ms"] for it in reports)
        slcam_ms = median(it["publishing_ms"] for it in reports)
        print(f"{recording.name}: the same {reports[0]['bytes'] / 1e6:.1f} MB")
        print(f"  roscpp: {roscpp_ms:.1f} ms")
        print(f"  slcam: {slcam_ms:.1f} ms, {slcam_ms / roscpp_ms:.2f} times as long")


if __name__ == "__main__":
    main()
