"""What `tiebreak up` prints once it is ready."""

import json
import shlex

from django.conf import settings

from accounts.services import links
from common.links import public_url
from conflicts.judges import current_judge
from memory_project.demo import ensure_demo

SAMPLE_WRITE = {"content": "The 4.0 launch is on 2 April.", "agent": "my-agent", "workflow": "launch"}


def welcome(*, demo: bool) -> str:
    rows = {"Address": settings.PUBLIC_URL}
    secret = "$TIEBREAK_API_KEY"
    if demo:
        access = ensure_demo()
        if access.member:
            rows["Sign in"] = f"{links.issue_sign_in_link(access.member)}  (works once)"
        if access.member and access.password:
            rows["Admin"] = access.member.user.email
            if settings.PASSWORDS:
                rows["Password"] = f"{access.password}  (shown this once)"
            rows["API key"] = f"{access.api_key}  (shown this once)"
            secret = access.api_key
    elif links.needs_set_up():
        rows["Set up"] = f"{links.issue_set_up_link()}  (creates the first admin and organisation)"
    else:
        rows["Locked out?"] = "tiebreak invite EMAIL --org NAME"
    if settings.OIDC_ISSUER:
        rows["Callback"] = f"{public_url('sign-on-callback')}  (to register with {settings.OIDC_ISSUER})"
        rows["Passwords"] = "on" if settings.PASSWORDS else "off"
    rows["Judge"] = current_judge().label
    rows["Data, logs"] = str(settings.HOME.path)

    curl = (
        f'curl {settings.PUBLIC_URL}/api/memories -H "Authorization: Bearer {secret}" '
        f"-H 'Content-Type: application/json' -d {shlex.quote(json.dumps(SAMPLE_WRITE))}"
    )
    table = "\n".join(f"  {name:<12}{value}" for name, value in rows.items())
    return f"\n{table}\n\nWrite a memory:\n\n  {curl}"
