"""Long work pauses for short work, and never for long."""

import threading

from lineage_mesh.store import precedence
from lineage_mesh.store.precedence import give_way, going_first


def long_work():
    thread = threading.Thread(target=give_way, daemon=True)
    thread.start()
    return thread


def test_long_work_waits_until_short_work_is_done(monkeypatch):
    monkeypatch.setattr(precedence, "_SHORT_SECONDS", 3600)
    with going_first():
        give_way()  # not to itself
        thread = long_work()
        thread.join(0.2)
        assert thread.is_alive()
    thread.join(60)
    assert not thread.is_alive()


def test_work_that_proves_long_holds_nothing_up():
    with going_first():
        thread = long_work()
        thread.join(60)
        assert not thread.is_alive()
