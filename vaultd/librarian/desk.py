"""The librarian as callers meet it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vaultd.errors import BadInput
from vaultd.librarian.charters import charter_text, checked_name, set_charter
from vaultd.librarian.daily_cap import model_runs_today
from vaultd.librarian.run import AGENT, LIBRARIAN, STAGES, Estimate, Report, Run
from vaultd.librarian.settings import PASSES, librarian_settings
from vaultd.librarian.sitting import Sitting, sit
from vaultd.librarian.survey import Survey
from vaultd.librarian.undo import Undone, undo
from vaultd.librarian.verdicts import Showing
from vaultd.memory.ledger_format import RUN, Deed
from vaultd.memory.mind import Mind

_TEST_SIZE = 5


@dataclass(frozen=True)
class Queues:
    waiting: dict[str, int]
    """By stage."""
    judge: str
    model_runs_today: int
    daily_cap: int
    nightly: tuple[str, ...]
    nightly_at: str


class Librarian:
    def __init__(self, mind: Mind) -> None:
        self._caller = mind
        # It reads as an agent does, so that nothing private can reach a judge.
        self._mind = mind.as_agent(mind.agent or LIBRARIAN)

    def status(self) -> Queues:
        with self._mind.reading() as shelf:
            survey = Survey(shelf)
            settings, waiting = survey.settings, {stage: len(survey.waiting(shelf, stage)) for stage in STAGES}
            judge = f"model at {settings.endpoint}" if settings.endpoint else "rules"
            return Queues(
                waiting,
                judge,
                model_runs_today(shelf),
                settings.daily_cap,
                settings.nightly,
                f"{settings.nightly_at:%H:%M}",
            )

    def run(
        self,
        name: str,
        *,
        all: bool = False,
        dry_run: bool = False,
        judge: str | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> Report:
        """One batch of a pass, or with `all` its whole queue, outside the cap. `stop` is asked between batches."""
        if dry_run and name == "dedup":
            judge, all = "rules", True
        return self._start(stages_of(name), judge, dry_run, capped=not all).go(
            rounds=None if all else 1, dry=dry_run, stop=stop
        )

    def estimate(self, name: str, *, judge: str | None = None) -> Estimate:
        return self._start(stages_of(name), judge, True, capped=False).estimate()

    def test(self, stage: str, *, judge: str | None = None) -> Report:
        """Try a stage on five memories, outside the cap. It is a run like any other, and can be undone."""
        report = self._start(stages_of(stage), judge, False, capped=False, label="test: ").go(rounds=1, size=_TEST_SIZE)
        if report.stopped:
            with self._mind.changing() as batch:
                batch.deeds.append(Deed(RUN, (), f"test: {stage} failed: {report.stopped}"))
        return report

    def night(self, stop: Callable[[], bool] = lambda: False) -> Report:
        """All of the scope's nightly passes, until their queues are empty or the daily cap is reached."""
        stages = [stage for name in self.status().nightly for stage in stages_of(name)]
        return self._start(stages, None, False, capped=True, label="night: ").go(rounds=None, stop=stop)

    def preview(self, stage: str) -> str:
        """The prompt for the stage's next batch."""
        stages = stages_of(stage)
        run = Run(self._mind, stages, "rules", capped=False)
        sitting = sit(run)
        return sitting.prompt if sitting else run.charters.prompt(Showing(stages[0], {}, {}))

    def sit(self, name: str) -> Sitting | None:
        """The next batch of a pass, for the caller to judge. None if its queue is empty."""
        return sit(Run(self._mind, stages_of(name), AGENT, capped=False))

    def charter(self, stage: str, text: str | None = None) -> str:
        """A stage's charter, or with "standing" the standing note. A `text` sets it; an empty one is the default."""
        name = checked_name(stage)
        if text is not None:
            with self._caller.changing() as batch:
                if name == "standing":
                    batch.require_person("change the standing note")
                set_charter(batch, name, text)
        with self._mind.reading() as shelf:
            return charter_text(shelf, name)

    def undo(self, run: str | None = None) -> Undone:
        with self._caller.changing() as batch:
            batch.require_person("undo a run")
            return undo(batch, run)

    def nightly(self, on: bool, name: str | None = None) -> tuple[str, ...]:
        """Turn one nightly pass, or all, on or off. Returns those that are on."""
        if name is not None and name not in (*PASSES, "all"):
            raise BadInput(f"There is no pass `{name[:60]}`", f"Choose from {', '.join(PASSES)}, or all.")
        with self._caller.changing() as batch:
            batch.require_person("change the timetable")
            before = librarian_settings(batch.properties, batch.rules.settings.properties).nightly
            chosen = [each for each in PASSES if (on if name in (None, "all", each) else each in before)]
            if tuple(chosen) != before:
                batch.change_settings({"nightly": chosen})
                batch.deeds.append(Deed("nightly", (), " ".join(chosen) or "off"))
        return tuple(chosen)

    def _start(self, stages: Sequence[str], judge: str | None, dry: bool, *, capped: bool, label: str = "") -> Run:
        if judge not in (None, "rules", "model"):
            raise BadInput(f"There is no judge `{judge}`", "Choose rules or model.")
        if not dry:
            self._mind.index.rules().settings.require_writable()
        return Run(self._mind, stages, judge, capped=capped, label=label)


def stages_of(name: str) -> list[str]:
    """A pass's stages. A single stage may be named too, and "all" is every pass."""
    stages = [stage for stage in STAGES if name in ("all", stage, stage.partition("_")[0])]
    if not stages:
        raise BadInput(f"There is no pass `{name[:60]}`", f"Choose from {', '.join(PASSES)}, or all.")
    return stages
