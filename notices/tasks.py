from common.broker import sweep
from conflicts.services.effects import notices
from notices.services import retention


@sweep(seconds=30)
def notify_late_readers() -> None:
    notices.notify_late_readers()


@sweep(seconds=3600)
def forget_old_rows() -> None:
    retention.forget_old_rows()
