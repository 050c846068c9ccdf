from accounts.services import retention
from common.broker import sweep


@sweep(seconds=3600)
def forget_expired_sign_ins() -> None:
    retention.forget_expired_sign_ins()
