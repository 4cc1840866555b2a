import tomllib
from pathlib import Path

from towpath.upkeep.upgrade.installer import EXTRAS


def test_an_upgrade_knows_every_extra_that_it_has_to_keep():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]

    assert EXTRAS.keys() == project["optional-dependencies"].keys() - {"dev"}
