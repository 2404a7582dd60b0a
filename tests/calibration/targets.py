"""Renders recordings of flat targets that OpenCV draws, and says what OpenCV finds in them."""

import json
from pathlib import Path

import cv2
import numpy
from cv2 import aruco

WIDTH, HEIGHT, FOCAL = 800, 600, 1000.0
CAMERA = numpy.array([[FOCAL, 0, 399.5], [0, FOCAL, 299.5], [0, 0, 1]])
PIXELS_PER_M = 6000
SUPERSAMPLING = 3
LENS = "matrix: [1000, 0, 399.5, 0, 1000, 299.5, 0, 0, 1], distortion: [0, 0, 0, 0, 0]"
CALIBRATION = f"""
format: 1
camera: {{width: 800, height: 600, {LENS}}}
projector: {{width: 1200, height: 600, {LENS.replace("399.5", "699.5")},
            rotation: [1, 0, 0, 0, 1, 0, 0, 0, 1], translation_m: [-0.1, 0, 0]}}
"""
PERIODS = (1300, 160, 20)


def pose_of(place):
    """From metres and a rotation vector."""
    return numpy.column_stack([cv2.Rodrigues(numpy.array(place[3:], float))[0], place[:3]])


def homography(texture, place):
    """From the texture's pixels to the camera's. The place is that of the texture's middle."""
    height, width = texture.shape
    to_m = numpy.array([[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, PIXELS_PER_M]])
    return CAMERA @ pose_of(place)[:, [0, 1, 3]] @ to_m


def record(folder, texture, place, blur_px=0.7, black=0.08):
    """Writes a recording of a white wall that bears the texture, and returns its evenly lit image."""
    n = SUPERSAMPLING
    finer = numpy.array([[n, 0, (n - 1) / 2], [0, n, (n - 1) / 2], [0, 0, 1]]) @ homography(texture, place)
    albedo = cv2.warpPerspective(texture, finer, (WIDTH * n, HEIGHT * n), borderValue=255).astype("f4")
    albedo = black + (1 - black) * cv2.resize(albedo, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255
    columns, rows = numpy.meshgrid(numpy.arange(WIDTH), numpy.arange(HEIGHT))
    rays = numpy.dstack([columns, rows, numpy.ones_like(rows)]) @ numpy.linalg.inv(CAMERA).T
    normal, origin = pose_of(place).T[2:]
    codes = {"columns": columns + 300 - 0.1 * FOCAL * (rays @ normal) / (origin @ normal), "rows": rows}
    random, folder = numpy.random.default_rng(1), Path(folder)
    folder.mkdir()
    frames, groups = [], []
    for axis, code in codes.items():
        for period in PERIODS:
            groups.append({"kind": "phase", "axis": axis, "period": period, "steps": 3})
            for step in range(3):
                light = 130 + 100 * numpy.cos(2 * numpy.pi * (code / period + step / 3))
                frame = cv2.GaussianBlur(albedo * light.astype("f4"), (0, 0), blur_px)
                frames.append((frame + random.normal(0, 1, frame.shape)).clip(0, 255).round().astype("u1"))
                cv2.imwrite(str(folder / f"{len(frames)}.pgm"), frames[-1])
    (folder / "calibration.yaml").write_text(CALIBRATION)
    description = {
        "format": 1,
        "calibration": "calibration.yaml",
        "projector": {"width": 1200, "height": 600},
    }
    description |= {"patterns": groups, "acquisitions": [{"frames": "*.pgm"}]}
    (folder / "recording.yaml").write_text(json.dumps(description))
    return (1.8 * numpy.mean(frames, axis=0)).clip(0, 255).round().astype("u1")


def dictionary(name):
    return aruco.getPredefinedDictionary(getattr(aruco, f"DICT_{name}"))


def markers_texture(name, ids, side_m=0.04):
    """Markers in rows of three, half a side apart, each turned by one more quarter."""
    side = round(side_m * PIXELS_PER_M)
    tiles = [numpy.rot90(aruco.drawMarker(dictionary(name), id, side), turns) for turns, id in enumerate(ids)]
    tiles = [numpy.pad(tile, side // 4, constant_values=255) for tile in tiles]
    return numpy.vstack([numpy.hstack(tiles[start : start + 3]) for start in range(0, len(ids), 3)])


def find_markers(image, name):
    parameters = aruco.DetectorParameters_create()
    parameters.cornerRefinementMethod = aruco.CORNER_REFINE_SUBPIX
    corners, ids, _ = aruco.detectMarkers(image, dictionary(name), parameters=parameters)
    return corners, numpy.zeros((0, 1), int) if ids is None else ids


def markers(folder, name, ids, place, **options):
    """Prints the id and the corners of each marker that OpenCV finds."""
    corners, found = find_markers(record(folder, markers_texture(name, ids), place, **options), name)
    print(
        json.dumps(
            [[id, quad[0].tolist()] for id, quad in zip(found.ravel().tolist(), corners, strict=False)]
        )
    )


def charuco(folder, name, squares, marker_share, place, **options):
    """Prints the place on the board and the pixel of each corner that OpenCV finds. A square has 25 mm."""
    board = aruco.CharucoBoard_create(*squares, 0.025, 0.025 * marker_share, dictionary(name))
    image = record(folder, board.draw([count * PIXELS_PER_M // 40 for count in squares]), place, **options)
    _, corners, ids = aruco.interpolateCornersCharuco(*find_markers(image, name), image, board)
    # OpenCV 4.6 puts a pixel's corner at whole numbers here, and its centre everywhere else.
    found = zip(ids.ravel().tolist(), (corners[:, 0] - 0.5).tolist(), strict=False)
    print(json.dumps([[id, [pixel]] for id, pixel in found]))


def dots(folder, diameter_share, is_staggered, place, blur_px):
    """A grid of dots. Staggered ones lie where a chessboard has its black squares."""
    texture, step = numpy.full((1200, 1500), 255, "u1"), 150
    for row in range(8):
        for column in range(10):
            if not is_staggered or (row + column) % 2 == 0:
                centre = (column * step + step // 2, row * step + step // 2)
                cv2.circle(texture, centre, round(diameter_share * step / 2), 0, cv2.FILLED)
    record(folder, texture, place, blur_px)


def printed(path):
    """The texture of an SVG file from `slcam board`, which is all squares."""
    text = Path(path).read_text()
    size = [
        round(float(mm) * PIXELS_PER_M / 1000) for mm in text.split('viewBox="0 0 ')[1].split('"')[0].split()
    ]
    texture = numpy.full(size[::-1], 255, "u1")
    for square in text.split('<path d="M')[1].split('"')[0].split("M"):
        corner, side = square.split("v")[0].split("h")
        x, y, side = (float(mm) * PIXELS_PER_M / 1000 for mm in (*corner.split(), side))
        texture[round(y) : round(y + side), round(x) : round(x + side)] = 0
    return texture
