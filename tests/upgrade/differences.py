"""Where the present code differs from a release on purpose. Nothing else is excused."""

from fnmatch import fnmatchcase

# A corrected wrong result, or data that a migration gave another form. Under the name of the check that fails, give a
# pattern for the lines that it prints (`*` matches anything), and the reason:
#     "replies": {"admin GET /api/overview/json/open: *": "It counted obsolete conflicts too."},
DELIBERATE = {
    "5ff089e": {
        "rows": {
            "database/transfer_import/*/turn: is gone": "A lease ends with its worker, which an upgrade stops.",
            "database/webhooks_webhook/*/leased_until: is gone": "The same.",
        },
        "export records": {"export/policy/*/rule: is gone": "Version 2 calls it `name`."},
    },
}

# A column that a migration moved or renamed, with SQL that reads its value for a row `t` of its old table.
MOVED = {
    "5ff089e": {"policies_policy.rule": "t.name"},
}


def assert_none(found, release, check):
    found, patterns = list(found), DELIBERATE.get(release.name, {}).get(check, {})
    problems = [line for line in found if not any(fnmatchcase(line, pattern) for pattern in patterns)]
    needless = [pattern for pattern in patterns if not any(fnmatchcase(line, pattern) for line in found)]
    problems += [f"{pattern}: is listed in differences.py, but does not differ" for pattern in needless]
    if problems:
        heading = f"The check {check!r} against {release.name} found {len(problems)}:"
        raise AssertionError("\n".join([heading, *problems[:40]]))
