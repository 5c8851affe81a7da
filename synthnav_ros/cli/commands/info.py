"""Show what a sequence holds and what is assumed in reading it. Needs no ROS.

On a dataset's root, list its sequences.

example: synthnav info demo --preview demo.png
"""

import json
import logging
from pathlib import Path
from typing import Any

from synthnav_ros.core.errors import InputError, SynthnavError
from synthnav_ros.core.options.inspecting import InfoOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.datasets import find_sequences, read_sequence
from synthnav_ros.inspection.preview import write_preview
from synthnav_ros.inspection.summary import summarize
from synthnav_ros.inspection.text import describe_listing, describe_sequence
from synthnav_ros.stream.selection import select

Options = InfoOptions


def main(options: InfoOptions) -> int:
    """Describe one sequence, or list several."""
    logging.getLogger('synthnav_ros.datasets').setLevel(logging.ERROR)  # the report has the caveats
    found = find_sequences(options.sequence, options)
    if len(found) == 1:
        if options.preview and options.preview.suffix.lower() != '.png':
            raise InputError(f'--preview {options.preview}: the name must end in .png.')
        summary = _summary(*found[0], options, options.preview)
        print(json.dumps(summary, indent=2) if options.json else describe_sequence(summary))
        return 0
    entries = [_entry(dataset, path, options) for dataset, path in found]
    listing = {'format': 1, 'sequences': entries}
    print(json.dumps(listing, indent=2) if options.json else describe_listing(entries))
    if bad := sum(bool(entry['error']) for entry in entries):
        raise InputError(f'{bad} of {len(entries)} sequences cannot be read.')
    return 0


def _summary(dataset: str, path: Path, options: InfoOptions, sheet: Path | None) -> dict[str, Any]:
    sequence = select(read_sequence(dataset, path, options), options)
    if sheet:
        write_preview(sequence, sheet)
    return {'format': 1, 'path': str(path), **summarize(sequence)}


def _entry(dataset: str, path: Path, options: InfoOptions) -> dict[str, Any]:
    below = path.relative_to(user_path(options.sequence))
    sheet = options.preview and options.preview / f'{below}.png'
    try:
        return _summary(dataset, path, options, sheet) | {'error': None}
    except (SynthnavError, OSError) as error:
        return {'path': str(path), 'dataset': dataset, 'error': str(error)}
