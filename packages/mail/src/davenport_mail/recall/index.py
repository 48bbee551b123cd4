"""Takes one account's messages through the stages, in small batches that any process may do."""

import asyncio
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from davenport import Account, NotConfigured, topics
from davenport_mail.recall import store
from davenport_mail.recall.loading import load_model, quiet_thread
from davenport_mail.recall.store import Stage

if TYPE_CHECKING:
    from davenport import Mirror
    from davenport_mail.recall.meaning import Meaning

BATCH = {Stage.WORDS: 500, Stage.ROUGH: 250, Stage.FINE: 16}
CATCH_UP_SECONDS = 2
MODEL_SECONDS = 10
RETRY_MODEL_SECONDS = 600

_LABELS = {
    Stage.WORDS: "recall words",
    Stage.ROUGH: "recall outlines",
    Stage.FINE: "recall meaning",
}


class Index:
    def __init__(self, account: Account[Any], mirror: Mirror) -> None:
        self.meaning: Meaning | None = None
        self.without_meaning = "The model is still loading."
        self._account = account
        self._mirror = mirror
        self._turns = {stage: asyncio.Lock() for stage in Stage}
        self._loading: asyncio.Task[None] | None = None
        self._retry_at = 0.0
        self._background: asyncio.Task[None] | None = None

    async def catch_up(self) -> None:
        """Do what a call can wait for, which is usually everything. The rest goes on behind it."""
        first = self._loading is None
        loading = self._load()
        if first:
            await asyncio.wait([loading], timeout=MODEL_SECONDS)
        count = partial(store.count_below, stage=self._last_stage, most=BATCH[Stage.FINE] + 1)
        behind = await self._mirror.read(count)
        if not behind:
            return
        busy = self._background and not self._background.done()
        if not busy:
            self._background = self._account.spawn(self._in_background())
        few = behind <= BATCH[Stage.FINE]
        until = time.monotonic() + CATCH_UP_SECONDS
        for stage in (Stage.WORDS, *[Stage.ROUGH] * (not busy), *[Stage.FINE] * few):
            while time.monotonic() < until and await self._advance(stage):
                pass

    async def finish(self, progress: topics.Progress) -> None:
        await self._load()
        total = await self._mirror.read(store.count)
        for stage in list(Stage)[1 : self._last_stage + 1]:
            more = True
            while more:
                more = await self._advance(stage)
                left = await self._mirror.read(partial(store.count_below, stage=stage))
                progress(_LABELS[stage], max(0, total - left), total)
        if not self.meaning:
            progress("recall has no model, so ranks by words", total, total)

    @property
    def _last_stage(self) -> Stage:
        return Stage.FINE if self.meaning else Stage.WORDS

    def _load(self) -> asyncio.Task[None]:
        failed = self._loading and self._loading.done() and not self.meaning
        if self._loading is None or (failed and time.monotonic() > self._retry_at):
            self._loading = self._account.spawn(self._load_meaning())
        return self._loading

    async def _load_meaning(self) -> None:
        load = load_model(self._account.recall_model, self._account.cache_folder / "recall")
        try:
            model = await asyncio.wrap_future(load)
        except NotConfigured as error:
            self.without_meaning = str(error)
            self._retry_at = time.monotonic() + RETRY_MODEL_SECONDS
            return
        from davenport_mail.recall.meaning import Meaning

        await self._mirror.write(partial(store.adopt, model=model.identity))
        self.meaning = Meaning(model)
        self.without_meaning = "The model has not read this mail yet."

    async def _in_background(self) -> None:
        async with self._account.mirror_leases.holding("recall") as ours:
            # Each turn starts from the first stage, so that new mail is soon found.
            while ours and (await self._advance_first() or await self._model_arrives()):
                pass

    async def _advance_first(self) -> bool:
        for stage in list(Stage)[1:]:
            if await self._advance(stage):
                return True
        return False

    async def _model_arrives(self) -> bool:
        if self._loading and not self._loading.done():
            await asyncio.wait([self._loading])
            return True
        return False

    async def _advance(self, stage: Stage) -> bool:
        """Take one batch to this stage. False if there was none."""
        if stage > self._last_stage:
            return False
        async with self._turns[stage]:
            batch = await self._mirror.read(partial(store.waiting, stage=stage, limit=BATCH[stage]))
            if not batch:
                return False
            if stage is Stage.WORDS or not self.meaning:
                await self._mirror.write(partial(store.add_words, batch=batch))
            elif stage is Stage.ROUGH:
                await self._mirror.write(partial(self.meaning.add_rough, batch=batch))
            else:
                loop = asyncio.get_running_loop()
                vectors = await loop.run_in_executor(quiet_thread(), self.meaning.read, batch)
                await self._mirror.write(partial(self.meaning.add_fine, vectors=vectors))
            return True
