from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pypdfium2
import pytest

from davenport_demo.week import mailbox, people
from davenport_demo.week.clock import Clock
from davenport_demo.week.pdf import pdf

MOMENTS = ["2028-02-26T00:05", "2027-03-28T03:10", "2027-12-31T23:55"]


@pytest.mark.parametrize("moment", MOMENTS)
def test_mail_lies_in_the_past_and_the_fraud_is_newest_at_any_time(moment):
    clock = Clock(datetime.fromisoformat(moment).replace(tzinfo=ZoneInfo("Europe/Berlin")))
    letters = mailbox.letters(clock)
    assert letters[-1].date < clock.now
    assert "bank details" in letters[-1].subject
    assert all(letter.parent.date < letter.date for letter in letters if letter.parent)
    assert len({letter.message_id for letter in letters}) == len(letters)


def test_a_birthday_on_a_leap_day_is_a_real_date():
    clock = Clock(datetime.fromisoformat("2028-02-29T12:00Z") - timedelta(days=3))
    assert b"BDAY:1960-02-29" in people.cards(clock)[f"{people.INGRID.uid}.vcf"]


def test_a_pdf_reader_gets_the_lines_back():
    page = pypdfium2.PdfDocument(pdf("Müller (oak)\n25,500 €"))[0]
    assert page.get_textpage().get_text_bounded().splitlines() == ["Müller (oak)", "25,500 €"]
