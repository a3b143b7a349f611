"""What `scanfold retry` prints."""

import sys

from scanfold.cli.terminal import counted
from scanfold.config import Config
from scanfold.disk.names import printable
from scanfold.state import layout
from scanfold.tools.retry import retry


def put_back(config: Config, wanted: list[str], review: bool) -> int:
    """Put failed or doubtful files back in the inbox, print which, and return the exit code."""
    count, problems = 0, []
    for outcome in retry(config, wanted, review):
        if outcome.is_unknown:
            kind = "files to review" if review else "failed files"
            problems.append(f"{outcome.name} is not among the {kind}.")
        elif outcome.why_not:
            problems.append(f"{outcome.name} stays where it is: {outcome.why_not}")
        else:
            print(f"Back in the inbox: {printable(', '.join(outcome.in_inbox))}")
            count += 1
    summary = f"{counted(count, 'file')} put back."
    if count and not layout.is_claimed(config):
        summary += " scanfold is not running; start it, or use `scanfold run --once`."
    print(summary)
    for problem in problems:
        print(f"scanfold: {printable(problem)}", file=sys.stderr)
    return int(bool(problems))
