"""Ship as the owner asked. If they did not, nothing leaves, and nothing of shipping is loaded."""

from towpath.engine.run import Run


def foresee(run: Run) -> None:
    if asked := run.state.shipping.asked:
        from towpath.phases import ship

        ship.foresee(run, asked.mode)


async def send(run: Run) -> None:
    if asked := run.state.shipping.asked:
        from towpath.phases import ship, watch

        await (watch.watch(run, asked) if asked.watch else ship.ship(run, asked.mode))
