import random

import pytest

from towpath.engine.replies import Reply, parse
from towpath.model.errors import BadInput

SENTENCES = ["", "use tabs", "all of them, please", "do as d2a says", "naïve  — two\nlines", "dog"]


@pytest.mark.parametrize("seed", range(5))
def test_a_reply_reads_the_same_however_it_is_spelt_and_split(seed):
    chance = random.Random(seed)
    for _ in range(300):
        picks = {
            f"d{n}": chance.choice([None, *"abz"]) for n in chance.sample(range(1, 200), chance.randrange(4))
        }
        words = chance.choice(SENTENCES)
        everything = bool(picks or not words) and chance.random() < 0.3
        tokens = ["all"] * everything + [name + (option or "") for name, option in picks.items()]
        spelt = [
            chance.choice([str, str.upper])(token) + chance.choice(["", ",", " ,  "]) for token in tokens
        ]
        arguments = chance.choice([[*spelt, words], [" ".join([*spelt, words])]])

        assert parse(arguments) == Reply(picks, everything, words), arguments


def test_any_text_is_read_or_refused_and_no_pick_is_invented():
    chance, outcomes = random.Random(0), set()
    for _ in range(5000):
        text = "".join(chance.choices([*"d10ab, .:\n٣-", "all", "d1", "d2"], k=chance.randrange(9)))
        try:
            reply = parse([text])
        except BadInput as error:
            outcomes.add(error.problem.code)
        else:
            outcomes.add(bool(reply.picks))
            assert reply.words in text
            assert all(name + (option or "") in text for name, option in reply.picks.items())
    assert outcomes == {"bad_answer", True, False}


@pytest.mark.parametrize("text", ["d1a d1b", "d1ab", "d1=b", "d0a", "d1a d2bb"])
def test_a_slip_is_not_taken_for_free_text(text):
    with pytest.raises(BadInput):
        parse([text])
