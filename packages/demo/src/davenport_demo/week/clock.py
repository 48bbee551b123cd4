"""The week's dates, counted from the moment the demo starts."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta


@dataclass(frozen=True)
class Clock:
    now: datetime

    def day(self, offset: int) -> date:
        return self.now.date() + timedelta(days=offset)

    def at(self, offset: int, hour: int, minute: int = 0) -> datetime:
        return datetime.combine(self.day(offset), time(hour, minute), self.now.tzinfo)

    def ago(self, minutes: int) -> datetime:
        return (self.now.astimezone(UTC) - timedelta(minutes=minutes)).astimezone(self.now.tzinfo)

    def next(self, weekday: int) -> int:
        """The offset of the first such weekday after today."""
        return (weekday - self.now.weekday() - 1) % 7 + 1
