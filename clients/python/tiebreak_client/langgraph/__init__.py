"""A LangGraph store whose items are Tiebreak's memories. It needs the `langgraph` package."""

from tiebreak_client.langgraph.errors import NotStored, WriteHeld, WriteRefused
from tiebreak_client.langgraph.store import TiebreakStore

__all__ = ["NotStored", "TiebreakStore", "WriteHeld", "WriteRefused"]
