from statistics import mean

import pytest

from davenport_mail.recall import index, store
from davenport_mail.recall.loading import DEFAULT_MODEL
from tests.mail.messages import day, message, subjects
from tests.mail.recall_corpus import as_message, read_corpus
from tests.support.client import connect
from tests.support.models import cached_tokenizer
from tests.support.syncing import sync

pytestmark = pytest.mark.anyio

FILLER = "We went over the usual points and agreed to meet again. " * 8
LETTERS = {
    "Staff engineer opening": "I recruit for a robotics firm. Would you like to hear about a post?",
    "Your flight to Lisbon": "Boarding starts at 9:10 at gate 14. One bag is included.",
    "Boiler service": f"{FILLER}The plumber will come on Friday to fix the heating. {FILLER}",
    "会議の予定": "来週の予算会議は火曜日です。",
    "Lunch?": "Shall we try the new noodle place tomorrow?",
}


@pytest.fixture(scope="session")
def model():
    return {"DAVENPORT_RECALL_MODEL": str(cached_tokenizer(DEFAULT_MODEL).parent)}


@pytest.fixture
def account(imap_account):
    for number, (subject, body) in enumerate(LETTERS.items()):
        imap_account.client.add(
            message(subject, body, date=day(number), sender=f"s{number}@x.test")
        )
    return imap_account


@pytest.fixture
def inbox(dovecot):
    for subject, body in LETTERS.items():
        dovecot.client.add(message(subject, body))
    return dovecot


async def test_a_paraphrase_finds_its_message_with_a_snippet_and_no_body(account, model):
    await sync(account.env | model)
    async with connect(account.env | model) as d:
        found = await d.call("mail_recall", query="headhunter offering me a job")
        assert subjects(found)[0] == "Staff engineer opening"
        assert "by meaning" in found["ranking"]

        best, *others = (await d.call("mail_recall", query="plumber heating"))["messages"]
        assert "plumber will come" in best["snippet"]
        assert len(best["snippet"]) < 170
        assert ("body" in best, "weak" in best) == (False, False)
        assert all(other["weak"] for other in others)

        narrowed = {"query": "plumber heating", "since": day(1).isoformat()}
        assert "Staff engineer opening" not in subjects(await d.call("mail_recall", **narrowed))
        assert subjects(await d.call("mail_recall", **narrowed, **{"from": "s4@"})) == ["Lunch?"]
    assert "Seen" not in str([stored.flags for stored in account.client.messages()])


async def test_without_a_model_it_ranks_by_words_and_says_so(inbox, tmp_path):
    for setting, cause in (("none", "is `none`"), (tmp_path, "could not be loaded")):
        async with connect(inbox.env | {"DAVENPORT_RECALL_MODEL": setting}) as d:
            found = await d.call("mail_recall", query='the "flights" OR boarded (gate*')
            assert subjects(found) == ["Your flight to Lisbon"]
            assert ("words only" in found["ranking"], cause in found["ranking"]) == (True, True)
            assert subjects(await d.call("mail_recall", query="予算")) == ["会議の予定"]
            assert (await d.call("mail_recall", query="?!"))["count"] == 0
            assert (await d.error("mail_recall", query=" ")).code == "invalid_input"


async def test_a_senders_name_counts_among_a_messages_words(inbox, model):
    for name in ("Ann Lee", "Priya Nair", "Bo Berg"):
        inbox.client.add(message("Lease", "Please sign it.", sender=f"{name} <x@example.org>"))
    for setting in ({}, model):
        await sync(inbox.env | setting)
        async with connect(inbox.env | setting) as d:
            best = (await d.call("mail_recall", query="the lease from Priya"))["messages"][0]
        assert best["from"].startswith("Priya")


async def test_it_sees_new_mail_and_forgets_what_was_deleted(inbox, model):
    await sync(inbox.env | model)
    async with connect(inbox.env | model) as d:
        await d.call("mail_recall", query="vet")
        uid = inbox.client.add(message("Rex's check-up", "Bring your dog in for his vaccination."))
        assert subjects(await d.call("mail_recall", query="vet for the pet"))[0] == "Rex's check-up"
        inbox.client.select_folder("INBOX")
        inbox.client.delete_messages([uid])
        inbox.client.expunge()
        assert "Rex's check-up" not in subjects(
            await d.call("mail_recall", query="dog vaccination")
        )


async def test_a_mirror_that_a_freer_process_filled_keeps_to_the_allow_list(inbox, model):
    inbox.client.add(message("Diagnosis", "The biopsy result is in."), "Private")
    await sync(inbox.env | model)
    for folders, seen in (("INBOX,Private", True), ("INBOX", False)):
        async with connect(inbox.env | model | {"IMAP_FOLDERS": folders}) as d:
            assert ("Diagnosis" in subjects(await d.call("mail_recall", query="biopsy"))) is seen


async def test_it_ranks_by_meaning_before_the_model_has_read_everything(inbox, model, monkeypatch):
    waiting = store.waiting

    def unread(db, stage, limit):
        return [] if stage is store.Stage.FINE else waiting(db, stage, limit)

    monkeypatch.setattr(store, "waiting", unread)
    monkeypatch.setattr(index, "MODEL_SECONDS", 40)
    async with connect(inbox.env | model) as d:
        first = await d.call("mail_recall", query="airplane portugal", limit=2)
        rest = await d.call("mail_recall", query="airplane portugal", cursor=first["next_cursor"])
    assert subjects(first)[0] == "Your flight to Lisbon"
    assert sorted(subjects(first) + subjects(rest)) == sorted(LETTERS)


@pytest.mark.timeout(400)
async def test_ranking_quality_on_public_mail(dovecot, model, test_data):
    mailbox, queries = read_corpus(test_data)
    dovecot.seed(map(as_message, mailbox))
    await sync(dovecot.env | model)
    reciprocals = {"people-written": [], "model-written": []}
    async with connect(dovecot.env | model) as d:
        for query in queries:
            found = (await d.call("mail_recall", query=query["query"]))["messages"]
            ranks = (n for n, hit in enumerate(found, 1) if query["id"] in hit["from"])
            reciprocals[query["kind"]].append(1 / next(ranks, float("inf")))
    scores = {kind: mean(values) for kind, values in reciprocals.items()}
    print(f"MRR@10: {scores}")
    assert scores["people-written"] >= 0.77
    assert scores["model-written"] >= 0.40
