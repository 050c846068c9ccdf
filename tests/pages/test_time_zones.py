import pytest

from tests.support.pages import fields_of, text_of


@pytest.fixture
def in_tokyo(admin):
    admin.cookies["time_zone"] = "Asia%2FTokyo"
    return admin


def test_times_are_local_with_utc_on_hover_and_days_stay_put(api, admin):
    memory = api.write("a is 1", stated_at="2024-03-05T02:30:00Z", valid_from="2024-03-01T00:00:00Z")["memory"]
    admin.cookies["time_zone"] = "America%2FNew_York"
    page = admin.get(f"/memories/{memory['id']}").text
    assert 'title="5 Mar 2024, 02:30 UTC">4 Mar 2024, 21:30 EST</time>' in page
    assert ">1 Mar 2024</time>" in page


@pytest.mark.parametrize("cookie", ["", "Mars%2FOlympus", "..%2F..%2Fetc%2Fpasswd"])
def test_without_a_known_zone_times_are_utc(api, admin, cookie):
    memory = api.write("a is 1", stated_at="2024-03-05T02:30:00Z")["memory"]
    admin.cookies["time_zone"] = cookie
    assert "5 Mar 2024, 02:30 UTC" in text_of(admin.get(f"/memories/{memory['id']}"))


def test_a_typed_time_is_read_in_the_zone_that_its_label_names(in_tokyo):
    page = in_tokyo.get("/memories?as_of=2024-03-05T09:00")
    assert "As of (Asia/Tokyo)" in page.text
    assert 'title="5 Mar 2024, 00:00 UTC">5 Mar 2024, 09:00 JST' in page.text
    page = in_tokyo.get("/rollback?agent=bot&since=2024-03-05T09:00")
    assert page.context["form"].selection().since.timestamp() % 86400 == 0


def test_a_new_schedule_is_on_and_in_the_viewers_zone(api, in_tokyo):
    page = in_tokyo.get("/summaries/schedule")
    assert '<option value="Asia/Tokyo" selected>' in page.text
    in_tokyo.post("/summaries/schedule", fields_of(page, "Save schedule") | {"time_zone": "Asia/Tokyo"})
    assert (api.read("schedule")["enabled"], api.read("schedule")["time_zone"]) == (True, "Asia/Tokyo")
