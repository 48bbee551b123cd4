"""Calendars, tasks and notes over CalDAV."""
