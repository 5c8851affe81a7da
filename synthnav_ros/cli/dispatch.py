"""Builds flags from a command's options, runs it, and turns errors into messages."""

from __future__ import annotations

import argparse
import gc
import importlib
import logging
import os
import pkgutil
import sys
from types import ModuleType
from typing import Any

from synthnav_ros import __version__
from synthnav_ros.cli import commands
from synthnav_ros.core.errors import InputError, SynthnavError
from synthnav_ros.core.interrupts import Interrupted
from synthnav_ros.core.options.base import Option, Options
from synthnav_ros.core.options.node import NodeOptions

log = logging.getLogger(__name__)


def dispatch(words: list[str]) -> int:
    """Run the command that the words name, and give its exit status."""
    try:
        name = _command_name(words[:1])
        command = _import_quickly(name)
        options = _parse(name, command, words[1:])
        if isinstance(options, NodeOptions):
            _reserve_stdout()
        status: int = command.main(options)
        sys.stdout.flush()
        return status
    except Interrupted as interrupt:
        log.error('Interrupted.')
        return interrupt.exit_status
    except SynthnavError as error:
        log.error('error: %s', error)
        return error.exit_status
    except MemoryError:
        log.error('error: out of memory. The input is too large for what this process may use.')
        return SynthnavError.exit_status
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        log.error('error: %s', f'{error.filename}: {error.strerror}.' if error.filename else error)
        return InputError.exit_status


def _reserve_stdout() -> None:
    """Fast DDS writes its own complaints to standard output, where --json allows nothing else."""
    sys.stdout = os.fdopen(os.dup(1), 'w')
    os.dup2(2, 1)


def _import_quickly(name: str) -> ModuleType:
    """What is imported stays, so the garbage collector need never walk it: not now, nor at exit."""
    gc.disable()
    try:
        return _command(name)
    finally:
        gc.freeze()
        gc.enable()


def _command(name: str) -> ModuleType:
    return importlib.import_module(f'{commands.__name__}.{name}')


def _command_name(words: list[str]) -> str:
    """Only the command that is asked for is imported, because start-up is most of a short run."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if words and words[0] in names:
        return words[0]
    parser = argparse.ArgumentParser(
        'synthnav',
        description='Play, record and score visual SLAM datasets.',
        epilog='Start with `synthnav demo`. `synthnav COMMAND --help` has options and an example.',
    )
    parser.add_argument('--version', action='version', version=__version__)
    choices = parser.add_subparsers(dest='command', metavar='COMMAND', required=True)
    for name in names:
        choices.add_parser(name, help=(_command(name).__doc__ or '').splitlines()[0])
    return str(parser.parse_args(words or ['--help']).command)


def _parse(name: str, command: ModuleType, words: list[str]) -> Options:
    kind: type[Options] = command.Options
    known = kind.describe()
    texts: dict[str, Any] = {}
    if '--ros-args' in words:
        from synthnav_ros.cli.ros_arguments import read_ros_arguments

        start = words.index('--ros-args')
        texts = read_ros_arguments(words[start:], getattr(command, 'NODE', name), known)
        words = words[:start]
    parser = argparse.ArgumentParser(
        f'synthnav {name}',
        usage=_usage(known),
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    titles = dict.fromkeys(item.group for item in reversed(known.values()))
    groups = {title: parser.add_argument_group(title) for title in titles}
    for item in known.values():
        _add_argument(groups[item.group], item)
    typed = vars(parser.parse_intermixed_args(words))
    return kind.parse(texts | {key: _text(v) for key, v in typed.items() if v not in (None, [])})


def _usage(known: dict[str, Option]) -> str:
    words = [item.metavar + '...' * item.many for item in known.values() if item.positional]
    words += [f'{(*i.flags, i.flag)[0]} {i.metavar}' for i in known.values() if i.required]
    return ' '.join(['%(prog)s', *words, '[options]'])


def _add_argument(group: Any, item: Option) -> None:
    shown = item.default and item.kind != 'bool'
    text = (item.help + (f' Default: {item.default}.' if shown else '')).replace('%', '%%')
    if item.positional:
        nargs = '*' if item.many else '?'  # it may come as a ROS parameter instead
        group.add_argument(item.name, nargs=nargs, metavar=item.metavar, help=text)
        return
    flags = sorted((item.flag, *item.flags), key=len)
    details: dict[str, Any] = {'metavar': item.metavar or '|'.join(item.choices) or 'X'}
    if item.kind == 'bool':
        details = {'action': 'store_true', 'default': None}
    elif item.many:
        details |= {'action': 'extend', 'nargs': '+'}
    elif item.bare:
        details |= {'nargs': '?', 'const': item.bare}
    group.add_argument(*flags, dest=item.name, help=text, **details)


def _text(value: bool | str | list[str]) -> str | list[str]:
    return 'true' if value is True else value or ''
