"""The saved courses: open, rename, export and delete them, and say where they are kept."""

from datetime import datetime
from functools import partial

import streamlit as st

from dashboard.components.page import plain_errors
from dashboard.desk import Desk
from dashboard.hosting import HOSTING, Mode
from dashboard.opening import delete_course, rename_course
from dashboard.text import escape_markdown
from psp_engine.workspace.store import Entry


def day(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"


def show_whereabouts(desk: Desk) -> None:
    store = desk.shelf.store
    if store is None:
        where = "This is a demo. It takes no files and stores nothing."
    elif HOSTING.mode is Mode.SIGN_IN:
        where = (
            "Your files are sent to this server and saved there under your sign-in. "
            "Other users cannot see them; whoever runs the server can."
        )
    else:
        where = (
            "Your file stays on this computer, and PSP sends nothing anywhere. "
            f"Courses are saved in {escape_markdown(store.path)}."
        )
    st.caption(f":material/lock: {where}")


def show_courses(desk: Desk) -> None:
    entries = desk.shelf.entries()
    if reason := desk.shelf.unlisted:
        st.warning(f"**Nothing can be saved, but you can still work.** {escape_markdown(reason)}")
    if not entries:
        return
    st.markdown("**Your courses** :gray[· upload a newer export below, and it finds its course]")
    with st.container(border=True, gap="xsmall", height=300 if len(entries) > 6 else "content"):
        for entry in entries:
            _show_entry(desk, entry)


def _show_entry(desk: Desk, entry: Entry) -> None:
    is_open = bool(desk.course and desk.course.id == entry.id)
    state = ":orange[not saved]" if entry.id in desk.shelf.unsaved else f"saved {day(entry.saved)}"
    with st.container(horizontal=True, vertical_alignment="center", key=f"course_{entry.id}"):
        st.markdown(f"**{escape_markdown(entry.title)}** :gray[·] :small[{state}]", width="stretch")
        opened = st.button("Open", key=f"open_{entry.id}", disabled=is_open)
        if st.button("Manage", key=f"manage_{entry.id}", type="tertiary", icon=":material/settings:"):
            manage(desk, entry.id, entry.title)
    if opened:
        with plain_errors():
            desk.open_course(entry.id)
            st.rerun()


@st.dialog("Manage this course")
def manage(desk: Desk, course_id: str, title: str) -> None:
    with st.form("rename", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        wanted = st.text_input("Name", title, max_chars=120).strip()
        if st.form_submit_button("Rename") and wanted not in ("", title):
            with plain_errors():
                rename_course(desk, course_id, wanted)
                st.rerun()
    with plain_errors():
        _show_contents(desk, course_id)
    st.divider()
    st.markdown(
        f"Deleting **{escape_markdown(title)}** erases its uploads, set-up, approved marks and runs. "
        "It cannot be undone."
    )
    sure = st.checkbox("I want to delete it")
    if st.button("Delete for good", disabled=not sure, icon=":material/delete_forever:"):
        with plain_errors():
            delete_course(desk, course_id)
            st.rerun()


def _show_contents(desk: Desk, course_id: str) -> None:
    from psp_engine.workspace.course_file import export_course

    course = desk.shelf.get(course_id)
    st.download_button(
        "Export the course",
        lambda: export_course(desk.shelf.get(course_id)),
        f"{course.title}.psp",
        "application/octet-stream",
        on_click="ignore",
        icon=":material/download:",
        disabled=desk.hide_names,
    )
    if desk.hide_names:
        st.caption("A course file names the students. Turn off **Hide names** to export it.")
        return
    st.caption("One file with every upload, the set-up and the runs. It names the students.")
    with st.expander(f"Uploads ({len(course.uploads)})", type="compact"):
        for place, upload in reversed(list(enumerate(course.uploads))):
            st.download_button(
                f"{escape_markdown(upload.source.name)} :gray[· {day(upload.at)}]",
                partial(bytes, upload.source.data),
                upload.source.name,
                "application/octet-stream",
                key=f"earlier_{place}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
