"""A sheet of frames beside the path, with each frame's place marked on it."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from synthnav_ros.core.arrays import Floats, Image, Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.parallel import ordered_map
from synthnav_ros.core.sequence import Sequence, read_or_none
from synthnav_ros.core.stamps import SECOND_NS
from synthnav_ros.formats.images import encode_png
from synthnav_ros.formats.staging import staged
from synthnav_ros.inspection.summary import path_at_frames

_COLUMNS, _ROWS = 4, 3
_TILE_PX = 320
_CAPTION_PX = 24
_MARGIN_PX = 48
_PAPER, _INK, _PATH, _MARK = (255, 255, 255), (30, 30, 30), (30, 100, 200), (220, 80, 20)
_SIGNATURE = b'synthnav preview'


def write_preview(sequence: Sequence, target: Path) -> None:
    """Write the sheet as a PNG. It replaces an earlier sheet, and no other file."""
    if target.exists() and not (target.is_file() and target.read_bytes().endswith(_SIGNATURE)):
        raise InputError(f'{target} exists and is not a preview. Give --preview another name.')
    with staged(target) as path:
        path.write_bytes(encode_png(_sheet(sequence)) + _SIGNATURE)


def _sheet(sequence: Sequence) -> Image:
    shown = np.unique(np.linspace(0, len(sequence) - 1, _COLUMNS * _ROWS).round().astype(int))
    tiles = list(
        ordered_map(
            lambda item: _tile(sequence, *item),
            enumerate(shown.tolist(), 1),
            sequential=sequence.color.sequential,
        )
    )
    tiles += [np.full_like(tiles[0], 255)] * (_COLUMNS * _ROWS - len(tiles))
    grid = np.vstack([np.hstack(tiles[i : i + _COLUMNS]) for i in range(0, len(tiles), _COLUMNS)])
    return np.hstack([grid, _map(sequence, shown, len(grid))])


def _write(image: Image, text: str, x: int, y: int, color: tuple[int, ...] = _INK) -> None:
    cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, color, 1, cv2.LINE_AA)


def _tile(sequence: Sequence, number: int, index: int) -> Image:
    camera = sequence.camera
    scale = _TILE_PX / max(camera.width, camera.height)
    width, height = max(round(camera.width * scale), 1), max(round(camera.height * scale), 1)
    tile = np.full((max(height, _TILE_PX // 2) + _CAPTION_PX, _TILE_PX + 4, 3), 255, np.uint8)
    image = read_or_none(sequence.color, index)
    if image is not None:
        small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        tile[_CAPTION_PX : _CAPTION_PX + height, 2 : 2 + width] = np.atleast_3d(small)
    elapsed_s = int(sequence.stamps_ns[index] - sequence.stamps_ns[0]) / SECOND_NS
    _write(tile, f'{number}: {elapsed_s:.2f} s' + ', unreadable' * (image is None), 4, 18)
    return tile


def _map(sequence: Sequence, shown: Ints, side_px: int) -> Image:
    image = np.full((side_px, side_px, 3), _PAPER, np.uint8)
    path = path_at_frames(sequence)
    if not path:
        _write(image, 'No ground truth', 12, 18)
        return image
    flat, view = _flattened(path.positions, sequence.z_up)
    extent = float(np.ptp(flat, axis=0).max())
    centred = flat - (flat.min(axis=0) + flat.max(axis=0)) / 2
    pixels = centred * (1, -1) * (side_px - 2 * _MARGIN_PX) / max(extent, 1e-9) + side_px / 2
    points = np.rint(pixels).astype(np.int32)
    cv2.polylines(image, [points], False, _PATH, 2, cv2.LINE_AA)
    for number, stamp_ns in enumerate(sequence.stamps_ns[shown], 1):
        for x, y in points[path.stamps_ns == stamp_ns].tolist() if extent > 1e-9 else ():
            cv2.circle(image, (x, y), 4, _MARK, -1, cv2.LINE_AA)
            _write(image, str(number), x + 7, y - 7, _MARK)
    unit = 'm' if sequence.metric else 'units'
    title = f'Path {view}, {extent:.3g} {unit} across'
    _write(image, title if extent > 1e-9 else 'The camera stays in one place', 12, 18)
    return image


def _flattened(positions: Floats, z_up: bool) -> tuple[Floats, str]:
    if z_up:
        return positions[:, :2], 'from above'
    axes = np.sort(np.argsort(np.ptp(positions, axis=0))[1:])
    return positions[:, axes], 'in {} (right) and {} (up)'.format(*('xyz'[i] for i in axes))
