import pytest
import tomlkit

from towpath.model.actions import Action
from towpath.model.errors import BadInput
from towpath.project.config import load_config


def loaded(folder, command, **more):
    action = {"command": command, "arguments": {"to": "Whom"}, **more}
    (folder / "towpath.toml").write_text(tomlkit.dumps({"actions": {"send": action}}))
    return load_config(folder).actions["send"]


def test_the_class_sets_the_policy():
    classes = [{"writes": False}, {"reversible": True}, {}]
    table = [
        [Action(("x",), reach=reach, **each).course for reach in ("one", "many", "all")] for each in classes
    ]
    assert table == [["proceed"] * 3, ["proceed", "ask", "ask"], ["ask", "ask", "refuse"]]


@pytest.mark.parametrize(
    "command",
    ["mail {to}", [], ["{to}"], ["sh", "-c", "mail {to}"], ["/bin/bash", "-ec", "{to}"], ["mail", "{who}"]],
)
def test_an_argument_cannot_become_code(tmp_path, command):
    with pytest.raises(BadInput, match=r"actions\.send"):
        loaded(tmp_path, command)


def test_an_argument_is_one_word_and_is_not_expanded_again(tmp_path):
    action = loaded(tmp_path, ["sh", "-c", 'mail "$1" ${HOME}', "sh", "{to}"])
    assert action.argv({"to": "a b {to}"})[2:] == ['mail "$1" ${HOME}', "sh", "a b {to}"]
