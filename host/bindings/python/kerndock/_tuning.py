"""Tuning, by the `kerndock` command, which tries each candidate in a process that may crash."""

from collections.abc import Iterable
from typing import Any

from ._command import JobFile, flags, job_of_call, run_command
from ._connection import Connection
from ._errors import InputError, JobFailed
from ._job import setting
from ._signature import Json, Signature
from ._values import encode


def failure_in(result: Json) -> str:
    for step in result["steps"]:
        if step["best"] is None:
            return f"{step['name']}: {step.get('unverifiable', 'no configuration works')}"
    return "tuning has failed"


def tune_file(connection: Connection, job: JobFile, options: Iterable[bytes]) -> Json:
    try:
        status, result = run_command(
            connection, "tune", job, [*flags(device=connection.device), *options]
        )
    finally:
        connection().load(b"core")  # Any load makes the host read the stored results again.
    if status == 0:
        return result
    error = JobFailed(failure_in(result))
    error.report = result
    raise error


def sweep_option(name: str, values: Iterable[Any]) -> bytes:
    listed = [values] if isinstance(values, str) else values
    texts = [setting(name, value).partition(b"=")[2] for value in listed]
    return b"--sweep=%s=%s" % (encode(name), b",".join(texts))


def tune_op(connection: Connection, signature: Signature, values: Json) -> Json:
    if values.get(signature.options["tunables"]):
        raise InputError(f"{signature.name}: tuning chooses all the tunables; leave them out")
    with job_of_call(connection, signature, values) as job:
        return tune_file(connection, job, [])
