from textwrap import dedent

import pytest

from lemmabot.gate import Answer, read_answer


@pytest.fixture
def refusal():
    """What the gate says about an answer's text, or None if it has no objection."""

    def read(program, name, text):
        found = read_answer(program, program.find(name), dedent(text))
        return None if isinstance(found, Answer) else " ".join(map(str, found))

    return read
