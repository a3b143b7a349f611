"""What must hold before the daemon starts. Each failure is a UsageError that names the fix."""

import shutil

from scanfold import languages
from scanfold.config import Config
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.passwords import read_passwords
from scanfold.workers import tasks


def check_settings(config: Config) -> None:
    try:
        read_passwords(config.passwords_file)
    except TroubleError as error:
        raise UsageError(str(error)) from None
    command = config.after_delivery.command
    if command and not shutil.which(command[0]):
        raise UsageError(
            f"after_delivery.command names no program in {command[0]!r}. Give each argument its own entry."
        )
    if config.ocr.engine == "scanfold" and not config.ocr.plugins:
        needed = (
            name
            for name in config.ocr.languages
            if languages.SCRIPT_OF[name] not in (languages.LATIN, languages.HAN)
        )
        if absent := [
            languages.package(name) for name in needed if name not in languages.installed()
        ]:
            raise UsageError(
                f"ocr.languages names a language whose data is missing. Install {' '.join(absent)}."
            )


async def check_engine(config: Config, executor: tasks.Executor) -> None:
    """Our own engine comes with scanfold. Any other may be missing, or lack a language."""
    if config.ocr.engine != "scanfold" or config.ocr.plugins:
        try:
            await executor.run(tasks.CheckEngine(), (0, ""))
        except (TroubleError, DocumentError, tasks.LostError) as error:
            raise UsageError(
                f"The engine in ocr.engine and ocr.plugins does not work. {error}"
            ) from None
