import json
import shutil
import struct
import unittest

from harness import BUILD, COMMAND, FIXTURES, SOURCE, UNDER_WINE, WindowsTest, adding, native

TOOLKIT = BUILD.parent / "windows-libraries/cuda"


class Plugins(WindowsTest):
    def test_the_template_in_c_passes_its_job_and_the_conformance_test(self):
        self.kerndock("new", "example", "--c")
        self.place("example", "example/build/example.dll")
        report = json.loads(self.kerndock("run", r"example\job.json", "--json"))
        self.assertEqual(report["devices"], ["emu"])
        self.assertEqual([check["passed"] for check in report["checks"]], [True, True])
        validation = self.kerndock("validate", r"example\build\example.dll", "--json")
        self.assert_passes(json.loads(validation))

    def test_a_plugin_is_written_over_while_in_use_and_its_new_version_runs(self):
        self.serve()
        for amount in (1, 2, 1):
            self.place(f"add_{amount}", "plugins/adder.dll")
            self.assert_passes(self.ask(adding("adder.add", amount)))

    def test_a_broken_version_leaves_the_last_good_one_in_use_even_after_a_crash(self):
        self.serve()
        good = self.place("add_1", "plugins/adder.dll").read_bytes()
        self.assert_passes(self.ask(adding("adder.add", 1)))
        crashing = (FIXTURES / "crash_at_load.dll").read_bytes()
        for broken, cause in ((good[:3000], "truncated"), (crashing, "DllMain")):
            self.write("plugins/adder.dll", broken)
            self.assert_refused(self.ask(adding("adder.segfault", 0)), 4)
            report = self.ask(adding("adder.add", 1))
            self.assert_passes(report)
            self.assertIn(cause, report["warnings"][0])

    def test_folders_in_the_plugin_path_are_separated_by_semicolons(self):
        self.place("add_2", "second/adder.dll")
        folders = [native(self.folder / name) for name in ("first", "second")]
        self.set_variable("KERNDOCK_PLUGIN_PATH", ";".join(folders))
        self.assert_passes(self.run_job(adding("adder.add", 2)))

    def test_a_file_that_is_no_dll_for_this_machine_is_named_for_what_it_is(self):
        good = (FIXTURES / "add_1.dll").read_bytes()
        machine = struct.unpack_from("<I", good, 0x3C)[0] + 4
        self.serve()
        for content, cause in (
            (good[:machine] + b"\x64\xaa" + good[machine + 2 :], "built for ARM64"),
            (good[:machine] + bytes(len(good)), "machine type 0x0"),
            (good[: len(good) // 2], "truncated"),
            (b"", "truncated"),
            (b"\x7fELF\x02\x01", "for Linux"),
            (b"<html>", "not a DLL"),
            (COMMAND.read_bytes(), "a program"),
            ((FIXTURES / "bottom.dll").read_bytes(), "does not export plugin_entry"),
        ):
            with self.subTest(cause):
                self.write("plugins/odd.dll", content)
                self.assert_refused(self.ask(adding("odd.add", 0)), 3, "odd.dll", cause)

    @unittest.skipUnless(UNDER_WINE, "only the build with MinGW makes one")
    def test_a_32_bit_dll_is_named_as_such_also_where_a_plugin_needs_it(self):
        self.place("narrow", "plugins/old.dll")
        self.place("narrow", "plugins/middle.dll")
        self.place("borrower", "plugins/borrower.dll")
        self.serve()
        self.assert_refused(self.ask(adding("old.add", 0)), 3, "old.dll", "32-bit")
        self.assert_refused(self.ask(adding("borrower.add", 0)), 3, "middle.dll: it is a 32-bit")


class Dependencies(WindowsTest):
    def setUp(self):
        super().setUp()
        self.place("borrower", "plugins/borrower.dll")

    def test_a_missing_one_is_named_at_any_depth_and_then_found_beside_the_plugin(self):
        self.serve()
        for name in ("middle", "bottom"):
            self.place(name, f"{name}.dll")  # the working folder is never searched
            report = self.ask(adding("borrower.add", 50))
            self.assert_refused(report, 3, f"the library {name}.dll, which is missing")
            self.place(name, f"plugins/{name}.dll")
        self.assert_passes(self.ask(adding("borrower.add", 50)))
        listed = self.kerndock("plugins", "--plugin-dir", "plugins")
        self.assertIn("borrower", listed)
        self.assertNotIn("middle", listed)

    def test_they_are_found_on_path_and_in_the_toolkit(self):
        self.place("middle", "elsewhere/middle.dll")
        self.place("bottom", "toolkit/bin/x64/bottom.dll")
        self.set_variable("PATH", native(self.folder / "elsewhere"))
        self.set_variable("CUDA_PATH", native(self.folder / "toolkit"))
        self.assert_passes(self.run_job(adding("borrower.add", 50)))


class Cuda(WindowsTest):
    def test_the_driver_is_nvcuda_dll_and_is_not_taken_from_the_working_folder(self):
        self.place("nvcuda", "nvcuda.dll")
        self.assertNotIn("Museum Piece", self.kerndock("devices"))
        shutil.copytree(COMMAND.parent, self.folder / "bin")
        self.place("nvcuda", "bin/nvcuda.dll")
        self.assertIn(
            "Museum Piece", self.kerndock("devices", program=self.folder / "bin" / COMMAND.name)
        )

    @unittest.skipUnless(TOOLKIT.exists(), "./dev windows installs NVRTC")
    def test_tune_compiles_candidates_and_stores_the_best(self):
        self.set_variable("CUDA_PATH", native(TOOLKIT))
        job = [native(SOURCE / "configs/tune.json"), "--set", "n=64", "--device", "emu", "--json"]
        result = json.loads(self.kerndock("tune", *job, "--budget", "2"))
        self.assertEqual(result["evaluated"], 2)
        self.assertEqual(
            json.loads(self.kerndock("run", *job))["steps"][0]["config"], result["best"]["config"]
        )

    @unittest.skipUnless(TOOLKIT.exists(), "./dev windows installs NVRTC")
    def test_nvrtc_compiles_a_module_and_the_sanitizer_names_its_file(self):
        self.set_variable("CUDA_PATH", native(TOOLKIT))
        self.write(
            "kernels/race.cu",
            b'#include "amount.cuh"\n' + (SOURCE / "configs/race.cu").read_bytes(),
        )
        self.write("kernels/amount.cuh", b"\n")
        job = {
            "buffers": {"out": {"dtype": "int32", "shape": [256]}},
            "steps": [
                {
                    "module": "kernels\\race.cu",
                    "kernel": "number_racy",
                    "args": ["out"],
                    "launch": {"grid": 4, "block": 64},
                }
            ],
        }
        finding = self.run_job(job, "--sanitize", status=1)["findings"][0]
        self.assertEqual(finding["kind"], "race")
        self.assertEqual(
            finding["file"].replace("/", "\\"), native(self.folder / "kernels/race.cu")
        )
