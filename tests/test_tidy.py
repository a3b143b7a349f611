import pytest

from scanfold.content.text.tidy import as_text

LONG = "This line is long enough to have been broken by"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (f"{LONG}\nthe margin.\nA new paragraph", f"{LONG} the margin.\nA new paragraph"),
        (f"{LONG} a hy-\nphen.", f"{LONG} a hyphen."),
        (
            f"{LONG} a well-\nknown and well-known word.",
            f"{LONG} a well-known and well-known word.",
        ),
        ("Signed by Jean-\nPierre", "Signed by Jean-Pierre"),
        (f"{LONG} 12.50-\n3 screws", f"{LONG} 12.50-\n3 screws"),
        (f"{LONG}\n- an item", f"{LONG}\n- an item"),
        (
            "感谢贵公司寄来的合同草案我们已经仔细\n阅读了全部条款。",
            "感谢贵公司寄来的合同草案我们已经仔细阅读了全部条款。",
        ),
    ],
)
def test_broken_lines_are_rejoined(page, expected):
    assert as_text([page], markers=False, rejoin=True) == expected + "\n"


def test_headers_and_page_numbers_go_and_totals_stay():
    pages = [
        f"Harbour Supplies, sheet {n + 6}\n{item}\nTotal {total}\n{n}"
        for n, item, total in [(1, "Ink", 80), (2, "Tape", 15)]
    ]
    assert as_text(pages, markers=False, headers=False) == "Ink\nTotal 80\n\nTape\nTotal 15\n"


def test_an_empty_page_keeps_its_marker_and_no_control_character_passes():
    assert as_text(["", "a\x1b[2Jb"]) == "--- page 1 ---\n\n--- page 2 ---\na[2Jb\n"
