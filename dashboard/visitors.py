"""Find each visitor's desk. A refresh empties Streamlit's session, so desks live in the process."""

import secrets
import threading
from typing import TYPE_CHECKING

import streamlit as st
from cachetools import LRUCache

from dashboard.desk import Desk

if TYPE_CHECKING:
    from psp_engine.readers import Reading

COOKIE = "psp_visitor"
_MOST_VISITORS = 200


class Desks:
    """`opening` is the file named on the command line, which each new desk starts with."""

    def __init__(self) -> None:
        self.opening: Reading | None = None
        self._desks: LRUCache[str, Desk] = LRUCache(_MOST_VISITORS)
        self._lock = threading.Lock()

    def of(self, visitor: str) -> Desk:
        with self._lock:
            if visitor not in self._desks:
                self._desks[visitor] = Desk(self.opening)
            return self._desks[visitor]

    def close(self) -> None:
        """Stop all background work, so that the process can end."""
        with self._lock:
            while self._desks:
                self._desks.popitem()[1].stop_jobs()


DESKS = Desks()


def new_token() -> str:
    return secrets.token_urlsafe(32)


def current_desk() -> Desk:
    """A browser that refuses cookies still gets a desk, which lasts until it refreshes."""
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = st.context.cookies.get(COOKIE) or new_token()
    return DESKS.of(st.session_state["visitor"])
