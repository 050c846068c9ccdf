from common import broker


@broker.sweep(seconds=20)
def record_heartbeat() -> None:
    broker.record_heartbeat()
