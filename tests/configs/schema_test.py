"""Holds configs/job.schema.json to the parser, whose program is the first argument."""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

from jsonschema import Draft7Validator

HERE = Path(__file__).resolve().parent
CONFIGS = HERE.parents[1] / "configs"
SCHEMA = json.loads((CONFIGS / "job.schema.json").read_text())
EVERY_KEY = json.loads((HERE / "every_key.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)
PARSER = sys.argv.pop(1)

# What a schema cannot know: the names of dtypes and of a step's own parameters.
BEYOND_A_SCHEMA = re.compile(r"unknown dtype|tune\.default: unknown key")
# As the new value of a place, this removes the place.
GONE = object()


def complaints(jobs):
    """Returns the parser's error message for each job, which is empty if it takes the job."""
    lines = "".join(json.dumps(job) + "\n" for job in jobs)
    answer = subprocess.run([PARSER], input=lines, capture_output=True, text=True, check=True)
    return answer.stdout.splitlines()


def walk(value, path=()):
    """Yields a JSON value and everything inside it, each with the keys that lead there."""
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from walk(value[key], (*path, key))


def changed(value, path, new):
    """Returns a copy of a JSON value that has `new` at `path`."""
    copy = value.copy()
    if len(path) > 1:
        copy[path[0]] = changed(value[path[0]], path[1:], new)
    elif new is GONE:
        del copy[path[0]]
    else:
        copy[path[0]] = new
    return copy


def small_jobs():
    """Each buffer, step, check and output as a job of its own, which is quicker to validate."""
    for key, value in EVERY_KEY.items():
        if isinstance(value, dict):
            yield from ({key: {name: member}} for name, member in value.items())
        elif isinstance(value, list):
            yield from ({key: [item]} for item in value)
        else:
            yield {key: value}


def schema_objects():
    return [part for _, part in walk(SCHEMA) if isinstance(part, dict) and "properties" in part]


class JobSchema(unittest.TestCase):
    def test_it_is_a_schema_that_describes_every_key(self):
        Draft7Validator.check_schema(SCHEMA)
        for part in schema_objects():
            for key, rule in part["properties"].items():
                self.assertTrue({"description", "$ref", "allOf"} & rule.keys(), key)

    def test_every_example_names_it_and_passes_it(self):
        examples = set(CONFIGS.rglob("*.json")) - {CONFIGS / "job.schema.json"}
        self.assertGreater(len(examples), 5)
        for example in examples:
            with self.subTest(example.name):
                job = json.loads(re.sub(r"(?m)^\s*//.*", "", example.read_text()))
                named = (example.parent / job["$schema"]).resolve()
                self.assertEqual(named, CONFIGS / "job.schema.json")
                VALIDATOR.validate(job)

    def test_each_object_has_the_keys_that_the_parser_lists(self):
        places = [path for path, value in walk(EVERY_KEY) if isinstance(value, dict)]
        answers = complaints(changed(EVERY_KEY, (*path, "zzzzzzzzzzzz"), 1) for path in places)
        lists = [answer.partition("choose from ")[2] for answer in answers]
        in_parser = {frozenset(keys.split(", ")) for keys in lists if keys}
        # The keys of a tuning's default are its parameters, and those of a typed number are dtypes.
        in_parser = {keys for keys in in_parser if keys != {"B"} and "float32" not in keys}
        self.assertEqual({frozenset(part["properties"]) for part in schema_objects()}, in_parser)

    def test_the_sample_has_every_key_and_passes_both(self):
        used = {path[-1] for path, _ in walk(EVERY_KEY) if path}
        self.assertLessEqual({key for part in schema_objects() for key in part["properties"]}, used)
        self.assertEqual(complaints([EVERY_KEY]), [""])
        VALIDATOR.validate(EVERY_KEY)

    def test_both_give_one_verdict_on_any_value_in_any_place(self):
        palette = [GONE, None, 1, 2.5, "n", [], [1], ["p", "q"], [1, 1, 1, 1], {}, {"text": "n"}]
        jobs = [
            changed(job, path, new)
            for job in small_jobs()
            for path, _ in walk(job)
            for new in palette
            if path
        ]
        answers = complaints(jobs)
        self.assertGreater(min(answers.count(""), len(answers) - answers.count("")), 500)
        disputed = [
            f"{json.dumps(job)}: {answer or 'only the parser takes it'}"
            for job, answer in zip(jobs, answers, strict=True)
            if VALIDATOR.is_valid(job) == bool(answer) and not BEYOND_A_SCHEMA.search(answer)
        ]
        self.assertFalse(disputed, "\n".join(disputed[:20]))


if __name__ == "__main__":
    unittest.main()
