import json
import logging
import zlib

import pytest

from synthnav_ros.cli.dispatch import dispatch
from synthnav_ros.inspection import pairs


@pytest.fixture(scope='session')
def known_features():
    return {}


@pytest.fixture
def check(known_features, tmp_path, monkeypatch, capsys, caplog):
    """The JSON report of `synthnav check`, whose verdict and exit status must be as given.

    Finding features is most of its work, and most faults leave the images as they were. So the
    command runs in this process, where each image's features are found once.
    """
    detect = pairs._detect

    def detect_once(image, px):
        key = (zlib.crc32(image.tobytes()), image.shape, px)
        if key not in known_features:
            known_features[key] = detect(image, px)
        return known_features[key]

    monkeypatch.setattr(pairs, '_detect', detect_once)
    monkeypatch.chdir(tmp_path)
    for name in ('synthnav_ros', 'synthnav_ros.datasets'):
        caplog.set_level(logging.INFO, name)  # which also undoes the command's levels afterwards

    def run(verdict, *words):
        status = dispatch(['check', *map(str, words), '--json'])
        assert status == (verdict == 'fail'), (caplog.text, capsys.readouterr().out)
        report = json.loads(capsys.readouterr().out)
        assert report['verdict'] == verdict, report
        return report

    return run


@pytest.fixture
def remedy(check):
    """The changes that `check` names for a sequence, which must then make it pass."""

    def run(folder, *words):
        better = check('fail', folder, *words)['better_reading']
        assert better, 'no reading was named'
        check('pass', folder, *better['arguments'])
        return better['changes']

    return run
