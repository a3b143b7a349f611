"""Is a changed inbox file the same scan, continued, or another document under the same name?"""

from contextlib import suppress
from functools import partial

from scanfold.disk.remnants import Fate, fate_of
from scanfold.errors import DamageError, DocumentError
from scanfold.state.arrival import Arrival, ArrivalState
from scanfold.steps.work import Work, WorkFiles
from scanfold.workers import tasks
from scanfold.workers.tasks import Inspection


async def continues(work: Work, found: Inspection, earlier: Arrival, files: WorkFiles) -> bool:
    """Whether the file in work holds all that an earlier version did, and more."""
    with suppress(DocumentError, DamageError):
        if earlier.has_failed or earlier.was_open:  # it may be no whole file, so compare the bytes
            compare = partial(fate_of, files.source, work.files.source)
            fate = await work.on_disk("read a work file", compare)
            if fate is Fate.WENT_ON or earlier.has_failed:
                return fate is Fate.WENT_ON
        is_image = await work.on_disk("read a work file", files.converted.exists)
        pdf = files.converted if is_image else files.source
        is_waiting = earlier.state is ArrivalState.HALF  # saved again, it is not its own backs
        task = tasks.Continues(work.config, pdf, found.pdf, 0 if is_waiting else 1)
        return await work.run(task, 1)
    return False
