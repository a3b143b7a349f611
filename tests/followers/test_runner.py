"""A background task outlives any error, and the error shows as a trouble meanwhile."""

import asyncio

from scanfold.followers.runner import Runner
from scanfold.state.journal import Journal
from scanfold.troubles import Troubles


def test_a_task_that_fails_is_a_trouble_until_a_turn_works(tmp_path, log):
    troubles, seen = Troubles(patient=True), []

    async def play():
        has_worked = asyncio.Event()

        async def sleep(seconds):
            seen.append([str(trouble) for trouble in troubles.current])
            if len(seen) == 3:
                has_worked.set()
            await asyncio.sleep(0)

        async def turn():
            if len(seen) < 2:
                raise ZeroDivisionError

        runner = Runner(tmp_path, Journal(tmp_path), troubles, sleep)
        runner.repeat("the test going", turn)
        await has_worked.wait()
        await runner.stop()

    asyncio.run(play())
    assert [len(current) for current in seen[:3]] == [1, 1, 0]
    assert "the test going" in seen[0][0]
    assert [entry["event"] for entry in log].count("a background task failed") == 2
    log.clear()
