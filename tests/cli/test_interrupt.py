"""Ctrl-C during `synthesize` and `upgrade`."""

import asyncio
import signal

import pytest

from lemmabot.cli.interrupt import stopping_at_ctrl_c


@pytest.fixture(autouse=True)
def as_on_a_terminal():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupted(*, twice):
    stop = asyncio.Event()

    async def work():
        signal.raise_signal(signal.SIGINT)
        await stop.wait()
        if twice:
            signal.raise_signal(signal.SIGINT)
            await asyncio.Event().wait()
        return "delivered"

    return asyncio.run(stopping_at_ctrl_c(work(), stop))


def test_the_first_lets_the_work_deliver_and_the_second_ends_it(capsys):
    assert interrupted(twice=False) == "delivered"
    assert "Ctrl-C again" in capsys.readouterr().err
    with pytest.raises(KeyboardInterrupt):
        interrupted(twice=True)
