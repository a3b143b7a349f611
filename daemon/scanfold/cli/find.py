"""What `scanfold find` prints."""

import json
import sys

from scanfold.config import Config
from scanfold.disk.names import printable, spelt
from scanfold.tools import find as tool


def find(config: Config, asked: tool.Query, limit: int, as_json: bool) -> int:
    """Print the deliveries that fit a query, and return the exit code."""
    results = tool.find(config, asked, limit)
    for row, path, page, snippet, exact in results.found:
        if as_json:
            fields = row.fields.model_dump(mode="json") if row.fields else None
            line = {"file": spelt(str(path)), "page": page, "snippet": snippet, "exact": exact}
            print(json.dumps(line | {"id": row.id, "fields": fields}))
        else:
            remark = "" if exact else " (inexact)"
            print(printable(f"{path}, page {page}{remark}"), printable(snippet), sep="\n    ")
    if results.has_more:
        print(f"These are the best {limit}. Add a word, or raise --limit.", file=sys.stderr)
    elif not results.found and not as_json:
        print("Nothing was found.", file=sys.stderr)
    if results.is_index_behind:
        print("Some documents are not in the index yet. Try again shortly.", file=sys.stderr)
    return int(not results.found)
