"""An imported rule starts with its headings, and the models take two unlike headings for two subjects."""

import re

# These say where a rule is filed, and nothing of what it is about. "Staging" and "Tests" do, so they stay.
FILING = re.compile(
    r"(?:^|(?<=: ))(?:(?:code|coding|common|dev|development|general|git|key|project|style) )?"
    r"(?:basics|best practices|commands|conventions|formatting|general|git|guide|guidelines|important|instructions"
    r"|notes|overview|principles|process|quality|rules|setup|standards|style|tooling|workflow): (?=\S+ \S+ \S)",
    re.IGNORECASE,
)
COMMANDING = re.compile(r"(?:^|(?<=: ))(always|never|do not|don't): ", re.IGNORECASE)


def as_sentence(text: str) -> str:
    """“Git: Never: Push to main” is read as “Never Push to main”."""
    return COMMANDING.sub(r"\1 ", FILING.sub("", text))
