import json

import pytest

from common.errors import Invalid, TooLarge
from tests.transfer.conftest import SAMPLES, counts, fields_in, read, rows, run_import, texts, warnings
from transfer.readers import markdown
from transfer.readers.markdown import parsing
from transfer.readers.prose import MAYBE_FORBIDDEN

READ_AS = {
    "headings": (
        "## Never\n- Push to main\n## Always\n- Run the linter first",
        ["Never: Push to main", "Always: Run the linter first"],
    ),
    "headings within headings": (
        "# Shop\n## 1. Git\n### **Never:**\nPush to main.\n## Tests\nUse pytest.",
        ["Shop: Git: Never: Push to main.", "Shop: Tests: Use pytest."],
    ),
    "underlined headings": ("Never\n-----\n* Push to main", ["Never: Push to main"]),
    "a title that names the file": ("# CLAUDE.md\n- Use tabs\n# Project rules\n- Lint", ["Use tabs", "Lint"]),
    "a bold line over a list": (
        "**Never**\n- Push to main\n\nAlways run the linter.",
        ["Never: Push to main", "Always run the linter."],
    ),
    "a bold line over paragraphs": (
        "**At work**\n\nUses Go.\n\nLeads a team.\n\n**At home**\n\nKeeps bees.",
        ["At work: Uses Go.", "At work: Leads a team.", "At home: Keeps bees."],
    ),
    "a lead-in": (
        "We ship daily. You must never:\n1. push to main\n2. skip tests\n\nAsk first.",
        ["We ship daily.", "You must never: push to main", "You must never: skip tests", "Ask first."],
    ),
    "a lead-in without a colon": (
        "Do none of the following.\n\n- Push to main",
        ["Do none of the following.", "Do none of the following: Push to main"],
    ),
    "a lead-in without a stop": (
        "What is off limits for agents\n- Push to main",
        ["What is off limits for agents", "What is off limits for agents: Push to main"],
    ),
    "a lead-in that forbids": (
        "Some things are not allowed.\n- Push to main",
        ["Some things are not allowed.", "Some things are not allowed: Push to main"],
    ),
    "a sentence before a list": ("We ship daily.\n- Lint first", ["We ship daily.", "Lint first"]),
    "labels with no empty lines": (
        "**Never:**\n- Push\n  - to main\n**Always:**\n- Lint\nAsk first\n\n1. Deploy\n**Later**\nTidy up.",
        ["Never: Push: to main", "Always: Lint", "Ask first: Deploy", "**Later** Tidy up."],
    ),
    "an item wrapped without indent": (
        "- Ask\nthe owner\n- Tell\nAda.\n- Lint",
        ["Ask the owner", "Tell Ada.", "Lint"],
    ),
    "an item wrapped before a name": (
        "- Commit to no branch other than\nDevelop\n- Keep out of\nProduction\n- Clean\n`/var/data`\n- Lint",
        ["Commit to no branch other than Develop", "Keep out of Production", "Clean `/var/data`", "Lint"],
    ),
    "a wrapped lead-in right after a list": (
        "Always:\n- Lint\nIn production you must\nnever:\n- Drop tables",
        ["Always: Lint", "In production you must never: Drop tables"],
    ),
    "other labels right after a list": (
        "Never:\n- Push\nalways:\n- Lint\nOften:\n\n\n- Test\nDon't:\n> Guess",
        ["Never: Push", "always: Lint", "Often: Test", "Don't: Guess"],
    ),
    "a lead-in with a reason after it": (
        "Do none of the following. They break it.\n- Push",
        ["Do none of the following. They break it.", "Do none of the following: Push"],
    ),
    "a lead-in that names its list": (
        "The acts listed here are banned at work.\n- Push",
        ["The acts listed here are banned at work.", "The acts listed here are banned at work: Push"],
    ),
    "HTML right before a list": (
        "- Tea\n<div align=center>x\n</div>\n- Cake\n<br>\n- Ale",
        ["Tea", "Cake <br>", "Ale"],
    ),
    "Markdown as an example": (
        "Never write a page like this one.\n```markdown\n---\nscope: team\n---\n- Push to main\n```",
        ["Never write a page like this one."],
    ),
    "a rule over a lead-in": ("\n---\nNever:\n- Push\n---\nAlways:\n- Lint", ["Never: Push", "Always: Lint"]),
    "lettered paragraphs": (
        "Do not:\n\n(a) merge\n\n(b) pay\n\nLint first.",
        ["Do not: (a) merge", "Do not: (b) pay", "Lint first."],
    ),
    "code between a prohibition and its list": (
        "Do not run:\n```\nrm\n```\n- git gc\n\nTo build:\n```\nmake\n```\n- Lint",
        ["Do not run: git gc", "To build:", "Lint"],
    ),
    "labels among their items": ("- Never:\n- Push\n- Always:\n- Lint", ["Never: Push", "Always: Lint"]),
    "a description that forbids": ("---\ndescription: What not to do\n---\n- Push", ["What not to do: Push"]),
    "HTML headings": ('<h2 align="center"><b>Never</b></h2>\n- Push to main', ["Never: Push to main"]),
    "a title that may be the subject": ("# Claude\n- Is fast\n# Claude rules\n- Lint", ["Claude: Is fast", "Lint"]),
    "a lead-in to a paragraph": ("In CI:\n\nSkip docs.\n\nLint first.", ["In CI: Skip docs.", "Lint first."]),
    "nested lists": (
        "- Never\n  - In production:\n    - drop tables\n- Use pnpm for all packages.\n  - Not in docs/",
        ["Never: In production: drop tables", "Use pnpm for all packages.", "Use pnpm for all packages: Not in docs/"],
    ),
    "tags": (
        "<never>\n- Push to main\n</never>\n<details>\n<summary>Staging</summary>\n\nPort 5433\n</details>\n\nLint.",
        ["never: Push to main", "Staging: Port 5433", "Lint."],
    ),
    "a table": (
        "## Ports\n| Service | Port |\n|---|---|\n| API | 8000 |\n| Mail | |\n| a | `b | c` |",
        [
            "Ports: Service: API; Port: 8000",
            "Ports: Service: Mail",
            "There are 3 cells for 2 columns. Write a bar in a cell as \\|.",
        ],
    ),
    "checkboxes": ("- [ ] Add a news feed\n- [x] Add search", ["To do: Add a news feed", "Done: Add search"]),
    "wrapped lines": (
        "Deploys need\ntwo approvals.\n\n- 部署需要\n  两人批准",
        ["Deploys need two approvals.", "部署需要两人批准"],
    ),
    "a key on each line": ("**Owner:** Ada\n**Region:** EU", ["**Owner:** Ada", "**Region:** EU"]),
    "quotes": ("> [!WARNING]\n> Never push\n> to main.", ["Never push to main."]),
    "inline markup": ("- Keep __init__.py out of src/**/*.ts", ["Keep __init__.py out of src/**/*.ts"]),
    "a rule over code": (
        "## Never use var in scripts\n```js\nvar a\n```\n## Tests\nLint before each commit:\n```\nmake\n```",
        ["Never use var in scripts", "Tests: Lint before each commit:"],
    ),
    "no-break spaces": ("##\xa0Never\n-\xa0Push\xa0to main", ["Never: Push to main"]),
    "typed bullets": ("• Tea\n• Cake", ["Tea", "Cake"]),
    "copied from a chat": ("Here it is.\n```markdown\n## Never\n- Push to main\n```", ["Never: Push to main"]),
    "a rule at the top": ("---\n- Tea\n---\n- Cake", ["Tea", "Cake"]),
    "JSON as an example": ('# Reply\n```json\n{"text": "a"}\n```\nReply in JSON.', ["Reply: Reply in JSON."]),
    "a Cursor rule": (
        "---\ndescription: Style: basics\nglobs: *.ts,*.tsx\nalwaysApply: false\n---\n- Indent by two",
        ["For *.ts,*.tsx: Indent by two"],
    ),
    "only front matter": ("---\ndescription: Ada is on call.\n---\n", ["Ada is on call."]),
}


@pytest.mark.parametrize(("text", "expected"), READ_AS.values(), ids=READ_AS)
def test_each_statement_keeps_what_gives_it_its_meaning(text, expected):
    assert texts(text, "rules.mdc") == expected
    assert texts(text.replace("\n", "\r\n").encode("utf-8-sig"), "rules.md") == expected


def test_each_statement_knows_its_line_and_a_heading_can_give_its_type():
    found = rows((SAMPLES / "notes.md").read_bytes())
    assert [(row.line, row.cells["content"], row.cells.get("type")) for row in found] == [
        (7, "Some words of introduction.", None),
        (9, "The café opens at 8, except on Sundays.", None),
        (11, "Done: Invoices go out on the 5th.", None),
        (20, "Preferences: Zoë prefers: aisle seats", "preference"),
        (21, "Preferences: Zoë prefers: green tea", "preference"),
        (22, "Preferences: Omar works from home.", "preference"),
    ]


def test_whatever_is_left_out_is_counted():
    text = "![logo](a.png)\n\n@AGENTS.md\n\n<!-- hush -->\n\n[a]: /b\n\n## Build\n```\nmake\n```\n\n    make test\n"
    assert read(text, "a.md") == ([], {"link": 3, "html": 1, "heading": 1, "code": 2})
    assert read("- a\n\n```\nmake\n- b", "a.md")[1] == {"code": 1, "unclosed": 1}
    assert read((SAMPLES / "MEMORY.md").read_text() + "\n- added by hand\n")[1] == {"outside_rows": 1}


def test_a_line_that_may_head_a_list_or_end_an_item_is_reported():
    text = "Never:\n- Push\nThings you should always do\n- Lint"
    assert texts(text, "a.md")[-1] == "Things you should always do: Lint"
    assert read(text, "a.md")[1] == {"unsure_label": 1}
    assert read("If it does not build:\n\nClean it.\n\nAsk Ada.", "a.md")[1] == {"unsure_reach": 1}
    assert read("Here it is.\n```md\n- Tea\n```\nEnjoy!", "a.md")[1] == {"outside_rows": 2}


@pytest.mark.parametrize("filename", ["a.md", "a.txt"])
@pytest.mark.parametrize(
    ("lead_in", "end", "after"),
    [
        ("Never", "In CI:\n\nLint.\n\nUse Go.", ["In CI: Lint.", "Use Go."]),
        ("You must not", "Always lint.\n\nUse Go.", ["Always lint.", "Use Go."]),
        ("Don't do any of the following", "---\n\nUse Go.", ["Use Go."]),
    ],
)
def test_a_paragraph_that_a_prohibition_may_cover_is_rejected_and_not_guessed(filename, lead_in, end, after):
    text = f"{lead_in}:\n\nPush to main.\n\nSkip tests.\n\nDrop tables.\n\n{end}"
    assert texts(text, filename) == [f"{lead_in}: Push to main.", MAYBE_FORBIDDEN, MAYBE_FORBIDDEN, *after]


def test_an_example_further_down_does_not_make_a_file_markdown():
    assert texts('content,tags\nTea,a\n"Like\n```md\n---\na: b\n---\n```",b')[0] == "Tea"


@pytest.mark.parametrize(
    "keys", ['"scope": private', "scope : private", "  scope: private\n  name: a", "Authors:\n- Ada\nscope: private"]
)
def test_front_matter_is_found_however_its_keys_are_written(keys):
    (row,) = rows(f"---\n{keys}\n---\n- Tea", "a.md")
    assert fields_in(row.cells)["scope"] == "private"


def test_the_same_line_under_two_headings_is_two_memories(api):
    text = "## Staging\n- Database port: 5433\n- Backups run nightly\n## Production\n- Database port: 5432\n"
    assert counts(run_import(api, f"{text}- Backups run nightly")) == {"imported": 4}


def test_a_file_of_a_memory_folder_keeps_its_front_matter(api):
    text = "---\nname: Real database\ntype: feedback\ntags: [tests]\ndate: 2025-03-14\n---\nNever mock it.\n\n"
    job = run_import(api, text + "- [ ] Add a news feed\n- ~~Mock it~~\n\n```\nmake\n```", filename="memory/db.md")

    assert (counts(job), job["files"][0]["left_out"]) == ({"imported": 2, "retired": 1}, 1)
    assert warnings(job).startswith("Left out: 1 code block.")
    rule, to_do = sorted(api.list("memories"), key=lambda memory: memory["line"])
    assert (rule["content"], rule["file"], rule["line"]) == ("Real database: Never mock it.", "memory/db.md", 7)
    assert (rule["tags"], rule["stated_at"][:10]) == (["tests"], "2025-03-14")
    assert rule["metadata"] == {"name": "Real database", "type": "feedback"}
    assert (to_do["content"], to_do["type"]) == ("Real database: To do: Add a news feed", "goal")


@pytest.mark.parametrize(
    "saved_as", ["{}", "\n \n{}", "<!-- made\nby a script -->\n{}", "Here it is.\n```markdown\n{}```"]
)
def test_a_private_file_stays_private(saved_as):
    text = saved_as.format("---\nscope: private\n---\n| content | scope |\n|-|-|\n| Tea | |\n| Cake | n/a |\n")
    found = rows(text)
    assert [fields_in(row.cells)["scope"] for row in found] == ["private", "private"]
    assert "Tea" in text.split("\n")[found[0].line - 1]


def test_a_row_of_a_table_stays_its_users_whatever_they_are_called_and_whatever_it_lacks():
    text = "| content | about_user | note |\n|-|-|-|\n| Likes tea | Nat | |\n| | bo | Is ill |\n| Opens at 8 | - | |"
    assert [fields_in(row.cells).get("user_id") for row in rows(text, "a.md")] == ["Nat", "bo", None]


def test_a_users_text_in_an_export_gives_no_fields():
    text = "---\nabout_user: bo\n---\n| content | about_user |\n|-|-|\n| Tea | bo |"
    (row,) = rows(json.dumps([{"conversations_memory": text, "account_uuid": "ann"}]))
    assert (fields_in(row.cells).get("user_id"), fields_in(row.cells)["user"]) == (None, "ann")


def test_a_decision_record_is_current_only_while_its_status_says_so(api):
    record = "# {}\n{}\n## Context\nOrders are lost.\n## Decision\nWe will use {}.\n"
    text = record.format("Queue", "## Status\nSuperseded by [ADR 2](2.md)", "cron")
    text += record.format("Broker", "* Status: rejected", "Kafka") + record.format(
        "Outbox", "## Status\nAccepted", "it"
    )
    text += "# Old API\n## Status\nDeprecated\n"

    assert counts(run_import(api, text, filename="adr.md")) == {"imported": 4, "retired": 6}
    assert api.recall(type="decision") == ["Outbox: Decision: We will use it."]


@pytest.mark.parametrize(
    "table", ["| Status | Rejected |\n|-|-|\n| Date | May |", "| Field | Value |\n|-|-|\n| **Status** | Rejected |"]
)
def test_a_decision_records_status_may_be_in_a_table(table):
    assert rows(f"# Queue\n{table}\n## Decision\nUse Kafka.", "adr.md")[-1].cells["status"] == "Rejected"


def test_markdown_is_bounded(monkeypatch):
    with pytest.raises(Invalid, match="Line 1: the lists or quotes here are nested too deeply"):
        rows(">" * 500 + " hidden", "a.md")
    aliases = "---\nall:\n - &a [x, x]\n - [*a, *a]\n---\nText."
    assert rows(aliases, "a.md")[0].cells["metadata"] == {"all": "- &a [x, x]\n - [*a, *a]"}
    assert [len(text) for text in texts(f"# {'x' * 900}\n- a", "a.md")] == [900, 204]
    with pytest.raises(TooLarge, match="front matter is longer"):
        rows(f"---\nname: {'x' * 20_000}\n---\nText.")
    with pytest.raises(TooLarge, match="1,000 columns"):
        rows("|a" * 1001 + "|\n" + "|-" * 1001 + "|\n", "a.md")
    with pytest.raises(TooLarge, match="100,000 lines"):
        list(markdown.rows_in_markdown(["a\n" * 100_001], {}))
    monkeypatch.setattr(parsing, "MAX_TOKENS", 50)
    with pytest.raises(TooLarge, match="too many paragraphs"):
        rows("- again\n" * 20)
    monkeypatch.setattr(markdown, "MAX_CHARACTERS", 100)
    with pytest.raises(TooLarge, match="longer than"):
        rows("- again\n" * 20)
