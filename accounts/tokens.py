import hashlib
import secrets


def new_token(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest_of(token: str) -> str:
    # Tokens are 256 random bits, so a fast unsalted hash is enough, and it survives a change of SECRET_KEY.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
