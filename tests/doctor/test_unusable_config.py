import pytest

from support.night import code
from support.world import task


@pytest.mark.parametrize(
    ("tables", "refusal"),
    [
        ({"guards": {"plugins": {"absent": {}}}}, (3, "plugin_unusable")),
        ({"repositories": {"web": {"path": "../absent"}}}, (2, "bad_config")),
    ],
)
def test_the_doctor_and_a_run_refuse_alike_before_any_turn(world, tables, refusal):
    world.project(**tables)

    assert code(world.towpath("doctor", "--quick", "--json")) == code(world.build(task("a"))) == refusal
    assert not world.turns
