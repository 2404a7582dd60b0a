"""From the click on Capture until the set-up page has first drawn the cloud, in headless Chromium."""

import shutil
import statistics
import subprocess

import harness
from playwright.sync_api import sync_playwright

# Reading a pixel back waits until the drawing is done.
CLICK_AND_WAIT = """async () => {
  const [stage, cloud] = ["stage", "cloud"].map((id) => document.getElementById(id));
  // The last cloud must have been drawn in full.
  await new Promise((done) => setTimeout(done, 3000));
  const [before, start] = [stage.dataset.shows, performance.now()];
  document.getElementById("capture").click();
  await new Promise((done) => new MutationObserver(done).observe(stage, { attributes: true }));
  const arrived = performance.now();
  await new Promise((done) => cloud.addEventListener("draw", done, { once: true }));
  const gl = cloud.querySelector("canvas").getContext("webgl2");
  gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  if (stage.dataset.shows === before) throw new Error("no new cloud came");
  return [arrived - start, performance.now() - start];
}"""


def main() -> None:
    parser = harness.parser(__doc__, runs=11)
    harness.add_recordings(parser)
    arguments = parser.parse_intermixed_args()
    for recording, _ in harness.recordings(arguments.slcam, arguments.recordings):
        command = [arguments.slcam, "view", recording, "--listen", "127.0.0.1:0"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
            sync_playwright() as tool,
        ):
            try:
                assert server.stdout
                browser = tool.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
                )
                page = browser.new_page()
                page.goto(server.stdout.readline().split()[-1] + "#capture")
                page.wait_for_selector("#rig-status.good")
                times_ms = [page.evaluate(CLICK_AND_WAIT) for _ in range(arguments.runs)]
            finally:
                server.terminate()
        arrived_ms, drawn_ms = map(statistics.median, zip(*times_ms, strict=True))
        print(f"{recording.name}: in the page after {arrived_ms:.0f} ms, drawn after {drawn_ms:.0f} ms")
        print(f"  the first: {times_ms[0][0]:.0f} and {times_ms[0][1]:.0f} ms")


if __name__ == "__main__":
    main()
