"""Running the user's command once: its placeholders, its time limit and its error output."""

import asyncio
import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import NamedTuple

from scanfold.config import AfterDelivery
from scanfold.config_values import COMMAND_PLACEHOLDERS

ERROR_BYTES = 500  # of the end of its error output
SLOW_SECONDS = 5.0  # a call that takes longer to fail would be felt by those behind it


class Failure(NamedTuple):
    """Why a call did not work."""

    why: str
    was_slow: bool = False
    error_output: str = ""  # its end

    @property
    def with_error_output(self) -> str:
        """The reason, and what the command said."""
        return f"{self.why} It said: {self.error_output}" if self.error_output else self.why


def unknown_placeholders(settings: AfterDelivery) -> list[str]:
    """Return what looks like a placeholder in a command, and is none."""
    found = re.findall(r"(?<!\$)\{(\w+)\}", " ".join(settings.command))
    return [f"{{{name}}}" for name in found if name not in COMMAND_PLACEHOLDERS]


async def run_command(settings: AfterDelivery, values: dict[str, str]) -> Failure | None:
    """Run the command with a value for each placeholder. Return None if it worked."""
    placeholder = re.compile(r"\{(" + "|".join(values) + r")\}")
    arguments = [placeholder.sub(lambda match: values[match[1]], word) for word in settings.command]
    environment = {key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"}
    environment |= {f"SCANFOLD_{key.upper()}": value for key, value in values.items()}
    with tempfile.TemporaryFile() as errors:  # no pipe: a child of the command may keep that open
        try:
            process = await asyncio.create_subprocess_exec(
                *arguments,
                env=environment,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
        except (OSError, ValueError) as error:
            return Failure(f"It could not start ({type(error).__name__}).", error_output=str(error))
        failure = await _outcome(process, settings.timeout_seconds)
        errors.seek(max(0, os.fstat(errors.fileno()).st_size - ERROR_BYTES))
        said = " ".join(errors.read(ERROR_BYTES).decode(errors="replace").split())
    return failure._replace(error_output=said) if failure else None


async def _outcome(process: asyncio.subprocess.Process, seconds: float) -> Failure | None:
    clock = asyncio.get_running_loop().time
    began = clock()
    try:
        async with asyncio.timeout(seconds):
            code = await process.wait()
    except TimeoutError:
        why = f"It ran for more than {seconds:g} s (after_delivery.timeout_seconds) and was killed."
        return Failure(why, was_slow=True)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
    if code == 0:
        return None
    return Failure(f"It ended with status {code}.", was_slow=clock() - began > SLOW_SECONDS)
