"""Running a job, and turning its failure into an exception."""

import json
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._errors import BY_RESULT, InputError, JobFailed, JobUnverified, SanitizerError
from ._signature import Json
from ._values import PathLike, encode, integer

Job = Mapping[str, Any] | PathLike


def as_json(value: Any) -> Any:
    """For the objects that people put into a job, and that the json module does not know."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a job cannot hold a {type(value).__name__}")


def job_text(job: Mapping[str, Any]) -> str:
    """JSON has no infinity and no NaN, so they become the expressions that stand for them."""
    expressions = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
    text = json.dumps(job, default=as_json)
    if not any(constant in text for constant in expressions):
        return text
    return json.dumps(json.loads(text, parse_constant=expressions.get))


def setting(name: str, value: Any) -> bytes:
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, int | float):
        value = str(value + 0)  # a bool as 0 or 1
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f'the var "{name}" takes a number, a text or a path, not {value!r}')
    return encode(name) + b"=" + encode(value)


def run_job(
    host: _native.Host,
    job: Job,
    *,
    is_text: bool,
    settings: Mapping[str, Any],
    folder: PathLike | None,
    memory_limit: int | None,
    dry_run: bool,
    sanitize: bool,
    graphs: bool,
    fuse: str,
    check: bool,
) -> Json:
    if fuse not in ("auto", "always", "never"):
        raise InputError(f'fuse takes "auto", "always" or "never", not {fuse!r}')
    if isinstance(job, Mapping):
        job, is_text = job_text(job), True
    result, message, text = host.run_job(
        encode(job),
        is_text,
        encode(folder or ""),
        tuple(setting(name, value) for name, value in settings.items()),
        0 if memory_limit is None else integer(memory_limit, "memory_limit", 1),
        bool(dry_run),
        bool(sanitize),
        bool(graphs),
        fuse == "always",
        fuse == "never",
    )
    report: Json = json.loads(text or "{}")
    if result != 0 and (check or not issubclass(BY_RESULT[result], JobFailed | JobUnverified)):
        only_failed_checks = BY_RESULT[result] is SanitizerError and not report.get("findings")
        error = (JobFailed if only_failed_checks else BY_RESULT[result])(message)
        error.report = report or None
        raise error
    return report
