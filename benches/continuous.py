"""The rate at which a replay's continuous capture reaches a roscpp subscriber, beside its slower stage's.

The stages are timed in single captures, where neither disturbs the other. A replay's acquisition takes
no time; series.rs has one that does. Run it through scripts/isolated.
"""

from statistics import fmean, median

import graph
import harness


def main() -> None:
    parser = harness.parser(__doc__, runs=60)
    harness.add_recordings(parser)
    arguments = parser.parse_intermixed_args()
    for recording, _ in harness.recordings(arguments.slcam, arguments.recordings):
        with graph.master():
            with graph.replay(arguments.slcam, recording):
                singles = graph.ask_peer("call", arguments.runs // 3)
            with graph.replay(arguments.slcam, recording, "_rate_hz:=1000"):
                period_ms = fmean(it["gap_ms"] for it in graph.ask_peer("listen", arguments.runs))
        decode_ms = median(it["decode_ms"] for it in singles)
        publishing_ms = median(it["publishing_ms"] for it in singles)
        slower_ms = max(decode_ms, publishing_ms)
        print(f"{recording.name}: decode {decode_ms:.1f} ms, publishing {publishing_ms:.1f} ms")
        print(f"  a cloud every {period_ms:.1f} ms: {slower_ms / period_ms:.0%} of the slower stage's rate")
        print(f"  the stages in turn would give {slower_ms / (decode_ms + publishing_ms):.0%}")


if __name__ == "__main__":
    main()
