"""Checks that each model is intact and runs."""

from functools import partial
from pathlib import Path

from ragctl import models
from ragctl.config import Settings
from ragctl.contract.errors import RagctlError
from ragctl.contract.health import ABSENT, BROKEN, OK, WARNING, Check
from ragctl.host.capacity import usable_memory
from ragctl.models import DEFAULTS, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.catalogue import CPU
from ragctl.runtime.providers.placement import best_provider, load_placed, rebuild_command


def report_missing(settings: Settings, role: Role, name: str) -> Check:
    remedy = f"Run `ragctl build-model {name}`{' where there is a network' * settings.offline}."
    if name == DEFAULTS[role]:
        return Check("models", name, ABSENT, f"the default {role} is not built yet", remedy)
    return Check("models", name, BROKEN, f"the chosen {role} is not in {settings.models}", remedy)


def advise_generator(settings: Settings) -> Check:
    from ragctl.build.autotune.forecast import forecasts

    found = forecasts(settings.threads)
    name = next((name for name, it in reversed(found.items()) if it.verdict == "fits"), None)
    detail = (
        f"the largest that this CPU and memory carry within a minute is {name}: "
        f"about {found[name].answer_s:g} s a read answer, in {found[name].memory_mb / 1000:.1f} GB"
        if name
        else "none fits this CPU and memory within a minute; `ask --effort quick` needs none"
    )
    return Check("models", "generators", OK, detail)


def check_model(settings: Settings, folder: Path, used_as: Role | None, can_run: bool) -> Check:
    check = partial(Check, "models", folder.name)
    try:
        model = models.load(folder)
        manifest = model.manifest
        if changed := model.damaged_files():
            raise models.damaged(folder, f"{', '.join(changed)} changed or vanished since it was built")
        if used_as not in (None, manifest.role):
            return check(
                BROKEN, f"it is chosen as the {used_as}, but built as the {manifest.role}", "Choose another."
            )
        facts = f"{manifest.role}, {manifest.precision}, intact"
        if manifest.role is Role.READER:
            return check(OK, f"{facts}; not used", "It may be deleted.")
        if not can_run:
            return check(WARNING, f"{facts}; not run", "Mend the packages or the provider above.")
        if sum((folder / name).stat().st_size for name in manifest.files) > usable_memory().available:
            return check(
                WARNING, f"{facts}; too large to run now", "Free some memory, or use a smaller model."
            )
        from ragctl.runtime.smoke_test import smoke_test

        reasons: list[str] = []
        compute = Compute(settings.threads, settings.provider)
        runs_on = load_placed(
            model, compute, partial(smoke_test, model, engine=settings.engine), reasons.append
        )
    except RagctlError as error:
        return check(BROKEN if used_as else WARNING, error.message, error.hint)
    except OSError as error:
        return check(BROKEN if used_as else WARNING, f"It cannot be read: {error}", "Check its permissions.")
    facts += f"; runs on {runs_on}"
    if runs_on.startswith(manifest.provider):
        # What is wrong with the providers is said once, above.
        return check(OK, facts, "" if best_provider().provider == CPU else " ".join(reasons))
    rebuild = f"`{rebuild_command(model, settings.provider)}` builds the graph that suits it."
    return check(WARNING, f"{facts}, but was built for {manifest.provider}", " ".join(reasons) or rebuild)
