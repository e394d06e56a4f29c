"""Does one long job in a process of its own, so that it holds neither the daemon's GIL nor its memory.

The job comes as JSON on stdin. Each line on stdout is an `Update`. The daemon never imports this module.
"""

import gc
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from edgerec.daemon.web import jobs
from edgerec.errors import EdgerecError
from edgerec.journal.store import Journal
from firmware_bridge.errors import BridgeError

_PROGRESS_EVERY = 0.5  # seconds


def _report(job: jobs.BuildReport) -> object:
    from edgerec.importers.history import stream_history
    from edgerec.recommend.model_file import ModelFile
    from edgerec.recommend.trust import Trust
    from edgerec.report.build import build_report

    model = ModelFile.open(Path(job.model) if job.model else None)
    history = stream_history(Path(job.state_dir)).spooled()
    return build_report(history, model, trust=Trust(job.allow, job.never))


def _examine(job: jobs.Examine) -> object:
    from edgerec.operating.doctor import examine
    from edgerec.recommend.trust import Trust

    return examine(None, Path(job.state_dir), None, {}, None, None, 0, Trust(job.allow, job.never))


def _export(job: jobs.ExportHistory) -> int:
    from edgerec.journal.backup import export_journal

    with Journal(Path(job.state_dir)) as journal:
        return export_journal(journal, Path(job.out))


def _import(job: jobs.ImportHistory) -> str:
    from edgerec.importers.importing import import_history

    state_dir, done = Path(job.state_dir), threading.Event()

    def tell_progress() -> None:
        with suppress(EdgerecError), Journal(state_dir) as journal:
            first = journal.last_seq()
            while not done.wait(_PROGRESS_EVERY):
                added = journal.last_seq() - first
                _tell(jobs.Update(progress=f"{added:,} events added so far" if added else "Reading the file"))

    teller = threading.Thread(target=tell_progress)
    teller.start()
    try:
        mapping = Path(job.mapping) if job.mapping else None
        events, added, skipped = import_history(
            Path(job.source), state_dir, None, bases=job.bases, mapping=mapping, bot_users=job.bot_users
        )
    finally:
        done.set()
        teller.join()
    left_out = ", ".join(f"{reason}: {count:,}" for reason, count in skipped.most_common(5))
    return f"Added {added:,} of the file’s {events:,} events." + (f" Skipped: {left_out}." if skipped else "")


def _forget(job: jobs.ForgetDevice) -> int:
    from edgerec.operating.forgetting import forget_history

    with Journal(Path(job.state_dir)) as journal:
        return forget_history(journal, [job.device])


def _check_model(job: jobs.CheckModel) -> str:
    from edgerec.daemon.model_watch import open_checked

    return open_checked(Path(job.source)).info.model


def _do(job: jobs.Job) -> object:
    match job:
        case jobs.BuildReport():
            return _report(job)
        case jobs.Examine():
            return _examine(job)
        case jobs.ExportHistory():
            return _export(job)
        case jobs.ImportHistory():
            return _import(job)
        case jobs.ForgetDevice():
            return _forget(job)
        case jobs.CheckModel():
            return _check_model(job)


def _tell(update: jobs.Update) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(update) + b"\n")
    sys.stdout.buffer.flush()


def main() -> None:
    gc.set_threshold(50_000)  # histories are many small objects without cycles
    with suppress(OSError, AttributeError):
        os.nice(10)
    with suppress(OSError):  # if memory runs out, the job ends and the daemon stays
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        result = _do(msgspec.json.decode(sys.stdin.buffer.read(), type=jobs.Job))
    except (EdgerecError, BridgeError) as error:
        _tell(jobs.Update(error=str(error)))
    except OSError as error:
        _tell(jobs.Update(error=error.strerror or str(error)))
    else:
        _tell(jobs.Update(result=msgspec.Raw(msgspec.json.encode(result))))


if __name__ == "__main__":
    main()
