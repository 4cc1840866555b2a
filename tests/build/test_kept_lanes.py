import asyncio

from towpath.engine.lanes import Lanes


def test_a_lane_kept_between_turns_goes_to_no_new_task_but_to_any_turn():
    async def play():
        lanes = Lanes(1, lambda: None)
        lanes.keep("a", 600)
        assert (lanes.free, lanes.spare) == (1, 0)
        async with lanes.hold(0):
            assert (lanes.free, lanes.spare) == (0, 0)
        lanes.let_go("a")
        assert lanes.spare == 1

    asyncio.run(play())


def test_a_kept_lane_comes_free_by_itself_and_says_so():
    async def play():
        freed = asyncio.Event()
        lanes = Lanes(1, freed.set)
        lanes.keep("a", 0.01)
        await asyncio.wait_for(freed.wait(), 60)
        assert lanes.spare == 1

    asyncio.run(play())
