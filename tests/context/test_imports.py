import pytest

from tests.support.team import Team
from tests.transfer.conftest import counts, run_import

LOG = """Text;Type;Date;About user;Valid from
Backup ran;event;01.03.2024;;
Backup ran;event;02.03.2024;;
Disk filled up;event;;;
Lives in Leeds;;;ann;14.03.2020
Lives in Leeds;;;bob;14.03.2020
"""


def test_rows_keep_their_day_user_and_period_and_are_known_tomorrow(api, clock):
    assert counts(run_import(api, LOG)) == {"imported": 5}
    assert api.recall(user_id="ann") == ["Backup ran", "Backup ran", "Disk filled up", "Lives in Leeds"]
    assert "Lives in Leeds" not in api.recall() + api.recall(user_id="ann", valid_at="2020-03-13")
    clock.skip(days=1)
    assert counts(run_import(api, LOG)) == {"known": 5}


@pytest.mark.parametrize("route", ["export/user", "memories"])
def test_our_own_memories_stay_behind_their_wall_when_imported(api, route):
    api.write("Lives in Leeds", user_id="ann")
    file = api.get(f"/api/{route}", {"user_id": "ann"}).getvalue()
    elsewhere = Team("Elsewhere").api
    assert counts(run_import(elsewhere, file)) == {"imported": 1}
    assert (elsewhere.recall(user_id="ann"), elsewhere.recall(user_id="bob")) == (["Lives in Leeds"], [])
