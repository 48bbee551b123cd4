"""iCalendar as pure functions of bytes: times, zones, rules, series and their edits."""
