"""Follows docs/tutorial.md in a scratch folder. The arguments are kerndock, cmake and nvcc.

The first line of a code block on the page says what a reader, and so this test, does with it:

    ```console       runs each line that starts with "$ ", and expects the output below that line
    ```diff FILE     makes that edit in FILE
    ```cpp FILE      writes FILE, whatever the language
    ```sh            nothing; that block builds Kerndock itself

In the output, "..." stands for any text, and the width of white space does not count. A command
must exit with 0, unless the page follows it with "$ echo $?" and another status.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"
KERNDOCK, CMAKE, NVCC = (Path(sys.argv.pop(1)) for _ in range(3))

CODE_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHOWN_STATUS = re.compile(r"^\$ echo \$\?\n(\d+)\n", re.MULTILINE)
PROMPT = re.compile(r"^\$ (?!echo \$\?$)", re.MULTILINE)


def with_single_spaces(text):
    return " ".join(text.split())


def is_as_shown(output, shown):
    pieces = (re.escape(with_single_spaces(piece)) for piece in shown.split("..."))
    return re.fullmatch(".*".join(pieces), with_single_spaces(output)) is not None


def environment_of_a_new_user(home):
    """Returns an environment in which no earlier plugin or tuning result can be found."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KERNDOCK_", "XDG_"))
    }
    path = os.pathsep.join([str(KERNDOCK.parent), str(CMAKE.parent), os.environ["PATH"]])
    return kept | {"HOME": str(home), "PATH": path, "CUDACXX": str(NVCC)}


class Tutorial(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tutorial-")))
        self.environment = environment_of_a_new_user(self.folder)
        self.kerndock_commands = set()

    def run_command(self, command, shown):
        words = shlex.split(command)
        if words[0] == "cd":
            self.folder /= words[1]
            return
        if words[0] == "kerndock":
            self.kerndock_commands.add(words[1])

        result = subprocess.run(
            words, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        account = f"\n$ {command}\n{result.stderr}{result.stdout}\nThe page shows:\n{shown}"
        status = SHOWN_STATUS.search(shown)
        self.assertEqual(result.returncode, int(status[1]) if status else 0, account)
        self.assertTrue(is_as_shown(result.stdout, SHOWN_STATUS.sub("", shown)), account)

    def apply_diff(self, file, diff):
        lines = diff.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if not line.startswith("+"))
        after = "".join(line[1:] for line in lines if not line.startswith("-"))
        text = file.read_text()
        self.assertEqual(text.count(before), 1, f"{file.name} should have this once:\n{before}")
        file.write_text(text.replace(before, after))

    def test_its_commands_do_what_the_page_shows(self):
        for language, file, body in CODE_BLOCK.findall(PAGE.read_text(encoding="utf-8")):
            if language == "console":
                for exchange in PROMPT.split(body)[1:]:
                    command, _, shown = exchange.partition("\n")
                    self.run_command(command, shown)
            elif language == "diff":
                self.apply_diff(self.folder / file, body)
            elif file:
                (self.folder / file).write_text(body)
        self.assertEqual(self.kerndock_commands, {"new", "run", "validate", "tune", "bench"})


if __name__ == "__main__":
    unittest.main()
