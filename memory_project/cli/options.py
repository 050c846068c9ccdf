"""Options that several commands take."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from typing import Annotated, Any, get_args

import typer


def choice(*flags: str, among: Any) -> object:
    """Lists the choices in the help text, where they wrap better than in Typer's own column."""
    return typer.Option(*flags, metavar="NAME", help=f"One of {', '.join(get_args(among))}.")


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise typer.BadParameter("Give a real date, as YYYY-MM-DD.") from None


def named_user(text: str) -> str:
    """Refuses an empty id, which is more likely an unset variable than a wish to reach every user."""
    if not text.strip():
        raise typer.BadParameter("This is empty. Name the user.")
    return text.strip()


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot carry.
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"This is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise typer.BadParameter('Give a JSON object, such as {"ticket": 7}.')
    return value


def json_object(help: str) -> object:
    return typer.Option(metavar="JSON", parser=_json_object, help=help)


def time(help: str) -> object:
    return typer.Option(metavar="TIME", help=f"{help} A date means the start of that UTC day.")


def time_to_search(help: str) -> object:
    return typer.Option(metavar="TIME", help=f"{help} A date means the end of that UTC day.")


def user(help: str) -> object:
    """The --user-id option. It has no environment variable, since Typer takes an empty one for none."""
    return typer.Option("--user-id", "-u", metavar="ID", parser=named_user, help=help)


def _agent(help: str) -> object:
    return typer.Option("--agent", "-a", metavar="NAME", envvar="TIEBREAK_AGENT", help=help)


def _workflow(help: str) -> object:
    return typer.Option("--workflow", "-w", metavar="NAME", envvar="TIEBREAK_WORKFLOW", help=help)


AsAgent = Annotated[str | None, _agent("Act as this agent. By default the key's own agent, or else `cli`.")]
InWorkflow = Annotated[str | None, _workflow("By default, the whole organisation.")]
ForAgent = Annotated[str | None, _agent("Add this agent's private memories to the team's.")]
ForWorkflow = Annotated[str | None, _workflow("Only this workflow's and the organisation-wide ones.")]
OnlyAgent = Annotated[str | None, _agent("Only this agent's. By default, everyone's.")]
OnlyWorkflow = Annotated[str | None, _workflow("Only this workflow's. By default, all.")]
AboutUser = Annotated[str | None, user("The end user whom it is about.")]
ForUser = Annotated[str | None, user("Add this end user's memories to those about nobody.")]
OnlyUser = Annotated[str | None, user("Only this end user's. By default, all that the key may see.")]
Day = Annotated[str | None, typer.Option("--date", "-d", metavar="YYYY-MM-DD", parser=_day, help="A UTC day.")]
Note = Annotated[str | None, typer.Option(help="Your reason, for the decision log.")]


@dataclass(frozen=True)
class Selection:
    """Whose memories a command is about."""

    agent: str | None = None
    workflow: str | None = None
    user_id: str | None = None

    @property
    def filters(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    def __str__(self) -> str:
        """The end of a sentence, so that a filter from the environment never goes unnoticed."""
        named = " and ".join(f"the {name.removesuffix('_id')} {value}" for name, value in self.filters.items())
        return named and f" for {named}"
