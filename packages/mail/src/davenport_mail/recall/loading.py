"""The one model of this process, and the low-priority thread in which it reads mail."""

import logging
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from davenport import NotConfigured, missing_extra

if TYPE_CHECKING:
    from davenport_mail.recall.model import Model

log = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_loads: dict[str, Future[Model]] = {}


def load_model(name: str, folder: Path) -> Future[Model]:
    """Fails with NotConfigured, and is then tried anew by whoever asks next."""
    load = _loads.get(name)
    if load is None or (load.done() and load.exception()):
        started = load = _loads[name] = Future()
        load.set_running_or_notify_cancel()  # One waiter giving up must not cancel it for all.

        def run() -> None:
            try:
                started.set_result(_load(name or DEFAULT_MODEL, folder))
            except NotConfigured as error:
                started.set_exception(error)

        # A daemon, so that a download never keeps the process from ending.
        threading.Thread(target=run, daemon=True).start()
    return load


def _load(name: str, folder: Path) -> Model:
    if name.lower() == "none":
        raise NotConfigured("DAVENPORT_RECALL_MODEL is `none`.")
    try:
        from davenport_mail.recall.model import Model

        model = Model(name)
        model.load_table(folder)
    except ModuleNotFoundError as error:
        raise missing_extra("recall", error) from None
    except Exception:  # The hub, onnxruntime and tokenizers each have errors of their own.
        log.warning("The recall model could not be loaded", exc_info=True)
        raise NotConfigured(
            f"The model {name} could not be loaded. Check the network and DAVENPORT_RECALL_MODEL."
        ) from None
    return model


@cache
def quiet_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, initializer=_yield_the_processor)


def _yield_the_processor() -> None:
    if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
