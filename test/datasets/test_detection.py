import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import ground
from support.bags import stamp_ns
from support.ground import save
from support.reading import opened, refusal
from support.seen import matrix, recorded

from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.datasets import find_sequences

MANUAL = Path(__file__).parents[2] / 'docs/datasets.md'


def found(root, **options):
    pairs = find_sequences(str(root), ReadOptions(**options))
    return [(name, str(path.relative_to(root))) for name, path in pairs]


def test_a_tree_of_datasets_is_never_shadowed_by_loose_images(tmp_path):
    for name in ground.WRITERS:
        ground.write(name, tmp_path / name)
    ground.plain(tmp_path)
    (tmp_path / 'tum/back').symlink_to(tmp_path)
    real = sorted(ground.WRITERS.keys() - {'plain'})
    assert [name for name, _ in found(tmp_path)] == real
    assert [name for name, _ in found(tmp_path, intrinsics=tmp_path / 'calibration.yaml')] == real
    assert found(tmp_path, format='plain') == [('plain', '.')]
    assert 'holds 6 sequences' in refusal(tmp_path)


@pytest.mark.parametrize(
    ('name', 'part'),
    [('tum', 'rgb'), ('tum', 'depth'), ('euroc', 'mav0/cam0/data'), ('gid', 'Frames-Sparse')],
)
def test_a_sequences_subfolder_is_no_sequence(tmp_path, name, part):
    folder, _ = ground.write(name, tmp_path)
    calibration = save(tmp_path / 'given.yaml', ground.intrinsics())
    assert f'is part of the {name} sequence' in refusal(folder / part, intrinsics=calibration)
    assert len(opened(folder / part, intrinsics=calibration, format='plain')) == 5


def test_a_named_video_has_the_truth_beside_it_unless_another_could_own_it(tmp_path):
    stamps = ground.plain(tmp_path, video=True)
    assert opened(tmp_path / 'walk.mp4').truth.stamps_ns.tolist() == stamps
    (tmp_path / 'run.mp4').hardlink_to(tmp_path / 'walk.mp4')
    assert opened(tmp_path / 'walk.mp4').truth is None


def test_plain_folders_need_a_calibration(tmp_path):
    for name in 'ab':
        ground.plain(tmp_path / name, video=name == 'b')
        save(tmp_path / name / 'preview.png', ground.photo(ground.pose(0)))
    assert found(tmp_path) == [('plain', 'a'), ('plain', 'b')]
    assert len(opened(tmp_path / 'a/images')) == len(opened(tmp_path / 'b/walk.mp4', fps=5.0)) == 5
    (tmp_path / 'b/calibration.yaml').unlink()
    assert '--intrinsics FILE' in refusal(tmp_path / 'b')
    assert '--intrinsics FILE' in refusal(tmp_path / 'b/walk.mp4')
    assert len(opened(tmp_path / 'b', intrinsics=tmp_path / 'a/calibration.yaml')) == 5


def test_a_colmap_model_inside_another_dataset_is_read_only_on_request(tmp_path):
    ground.tum(tmp_path)
    ground.colmap(tmp_path)
    assert found(tmp_path) == [('tum', '.')]
    assert opened(tmp_path, format='colmap').dataset == 'colmap'


@pytest.mark.parametrize('name', ground.WRITERS)
def test_a_format_forced_on_an_empty_folder_or_a_file_is_refused(tmp_path, name):
    assert str(tmp_path) in refusal(tmp_path, format=name)
    assert str(tmp_path) in refusal(save(tmp_path / 'notes.txt', 'text'), format=name)


def test_the_manuals_plug_in_installs_and_records(synthnav, tmp_path, monkeypatch):
    if not find_spec('setuptools') or int(version('setuptools').split('.')[0]) < 61:
        pytest.skip('a setuptools that reads pyproject.toml is not installed')
    blocks = dict(re.findall(r'(?s)```(python|toml)\n(.*?)```', MANUAL.read_text()))
    save(tmp_path / 'package/my_rig.py', blocks['python'])
    save(tmp_path / 'package/pyproject.toml', blocks['toml'])
    # What an editable install does, without the network or a change to site-packages.
    command = [sys.executable, '-c', 'import setuptools; setuptools.setup()', 'egg_info']
    subprocess.run(command, cwd=tmp_path / 'package', check=True)
    monkeypatch.setenv('PYTHONPATH', str(tmp_path / 'package'), prepend=os.pathsep)
    stamps = ground.plain(tmp_path / 'walk')
    rows = (f'{ns}, shot{frame + 8}.png' for frame, ns in enumerate(stamps))
    save(tmp_path / 'walk/shots.csv', ground.lines(rows))
    bag = recorded(synthnav, tmp_path, 'walk')
    assert list(map(stamp_ns, bag['camera/image_raw']))[1:] == stamps[1:]
    assert matrix(bag['groundtruth/pose'][4].pose) == pytest.approx(ground.pose(4))
    assert 'my_rig' in json.loads(synthnav('info', 'walk', '--json').stdout).values()
