from datetime import UTC, datetime

import pytest

from conflicts.judges.base import Claim
from conflicts.judges.local.days import may_differ_by_time_zone, with_dates

WEDNESDAY = datetime(2026, 12, 9, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "other", "read"),
    [
        ("The van comes tomorrow.", "", "The van comes on 10 December."),
        ("It failed last night.", "", "It failed on the night of 8 December."),
        ("Call tomorrow morning", "", "Call on the morning of 10 December"),
        ("Moved to the day after tomorrow", "", "Moved to 11 December"),
        ("Today's count was 40", "", "the 9 December count was 40"),
        ("Due tomorrow", "Due on 2026-12-10", "Due on 2026-12-10"),
        ("Due tomorrow", "Due Dec 10th, 2025", "Due on 10 December"),
        ("Due tomorrow", "Due on Friday", "Due on Thursday 10 December"),
        ("It expires in two weeks.", "It expires on 23 Dec.", "It expires on 23 Dec."),
        ("It broke a week ago", "It broke on 2 December", "It broke on 2 December"),
        ("Built it in two weeks.", "Built it on 4 May.", "Built it in two weeks."),
        ("Sold six this week", "Sold two last week", "Sold six in week 50"),
        ("Next month's rent is 900", "Rent is 950 this month", "January's rent is 900"),
        ("We moved last week", "We are in Leeds", "We moved last week"),
        ("Ana reads USA Today.", "", "Ana reads USA Today."),
        ("The default filter is 'today'.", "", "The default filter is 'today'."),
        ("Close the books in the last week of May", "Done this week", "Close the books in the last week of May"),
        ("Use date.today() in /today", "", "Use date.today() in /today"),
    ],
)
def test_a_relative_day_is_read_as_a_date_that_the_other_side_can_be_compared_with(text, other, read):
    assert with_dates(Claim(text, WEDNESDAY), Claim(other, WEDNESDAY)) == read


@pytest.mark.parametrize(
    ("text", "other"), [("Ran today", ""), ("Ran today", "Ran on 9 December"), ("Paid this month", "Paid this month")]
)
def test_the_same_day_of_another_year_is_told_apart(text, other):
    assert with_dates(Claim(text, WEDNESDAY), Claim(other, WEDNESDAY.replace(year=2025))).endswith("2026")


def test_a_countdown_names_one_day():
    first, second = Claim("It is in 3 days", WEDNESDAY), Claim("It is in 2 days", WEDNESDAY.replace(day=10))
    assert with_dates(first, second) == with_dates(second, first) == "It is on 12 December"


@pytest.mark.parametrize("moment", [datetime(1, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)])
def test_a_day_beyond_the_calendar_is_no_error(moment):
    claim = Claim("yesterday and tomorrow", moment)
    assert "tomorrow" not in with_dates(claim, claim)


@pytest.mark.parametrize(
    ("hour", "other", "in_doubt"),
    [
        (2, "It is on 9 December", True),  # Said on the evening of the 8th in America.
        (2, "It is on Wednesday", True),
        (22, "It is on 11 December", True),
        (2, "It is on 11 December", False),
        (2, "It is on 10 December", False),
        (2, "It is today", False),
        (0, "It is on 9 December", False),
    ],
)
def test_a_day_that_would_agree_in_the_authors_time_zone_is_in_doubt(hour, other, in_doubt):
    moment = WEDNESDAY.replace(hour=hour)
    assert may_differ_by_time_zone(Claim("It is tomorrow", moment), Claim(other, moment)) == in_doubt
