import json

import pytest
from django.db import transaction

from tests.support.routes import address_of, furnish
from tests.support.team import expect


@pytest.mark.slow
def test_every_example_in_the_reference_works(team, api, receiver, settings):
    settings.MANAGE_ORGANISATIONS = True
    ids = furnish(team, receiver)
    removed = api.write("A mistake.", user_id="customer-17")
    api.remove(removed)
    conflict = api.read(f"conflicts/{ids['conflicts']}")
    (spot_check,) = api.list("conflicts", spot_check="waiting")
    placeholders = {
        "NOTICE_ID": ids["notices"],
        "CONFLICT_ID": conflict["id"],
        "OTHER_MEMORY_ID": conflict["new"]["id"],
        "MEMORY_ID": conflict["old"]["id"],
        "USER_ID": "customer-17",
    }
    schema, statuses = api.read("schema"), {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if not (body := operation.get("requestBody", {}).get("content", {}).get("application/json")):
                continue
            example = json.dumps(schema["components"]["schemas"][body["schema"]["$ref"].split("/")[-1]]["example"])
            for placeholder, value in placeholders.items():
                example = example.replace(placeholder, value)
            own_ids = ids | {"memories": removed["memory"]["id"]} if path.endswith("/restore") else ids
            own_ids = ids | {"conflicts": spot_check["id"]} if path.endswith("/spot-check") else own_ids
            with transaction.atomic():
                address = address_of(path.replace("{id}", "<pk>"), own_ids)
                response = api.generic(method.upper(), address, example, "application/json")
                statuses[path] = expect(response, 200, 201, 202) and response.status_code
                transaction.set_rollback(True)
    assert len(statuses) >= 20
