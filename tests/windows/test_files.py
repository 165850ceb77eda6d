import json
import struct

from harness import SOURCE, WindowsTest, adding

NUMBERS = struct.pack("<4i", 10, 13, 26, -1)  # what a stream in text mode would spoil


def copying(source, target):
    return {"buffers": {"x": {"file": source, "dtype": "int32"}}, "outputs": {"x": target}}


class Files(WindowsTest):
    def test_names_in_any_script_pass_through_arguments_jobs_and_messages(self):
        self.write("δεδομένα/入力.raw", NUMBERS)
        job = copying("${from}", "wyjście/結果 🚀.raw") | {"vars": {"from": {"text": "none.raw"}}}
        self.run_job(job, "--set", "from=δεδομένα\\入力.raw")
        self.assertEqual((self.folder / "wyjście/結果 🚀.raw").read_bytes(), NUMBERS)
        self.kerndock("run", "нет.json", status=2)
        self.assertIn("нет.json", self.errors)

    def test_paths_may_be_longer_than_260_characters(self):
        deep = "/".join(["a long name for a folder " * 3 + "ü"] * 5)
        self.write(f"{deep}/in.raw", NUMBERS)
        self.place("add_1", f"{deep}/adder.dll")
        job = adding("adder.add", 1) | {"plugin_dirs": [deep], "checks": []}
        self.run_job(
            job | copying(f"{deep}/in.raw", "") | {"outputs": {"out": f"{deep}/new/out.raw"}}
        )
        written = (self.folder / deep / "new/out.raw").read_bytes()
        self.assertEqual(struct.unpack("<4i", written), (11, 14, 27, 0))

    def test_an_output_replaces_its_own_input_and_leaves_no_other_file(self):
        file = self.write("data/x.raw", NUMBERS)
        self.place("add_1", "plugins/adder.dll")
        job = adding("adder.add", 1) | copying("data/x.raw", "")
        self.run_job(job | {"checks": [], "outputs": {"out": "data/x.raw"}})
        self.assertEqual(struct.unpack("<4i", file.read_bytes()), (11, 14, 27, 0))
        self.assertEqual(list(file.parent.iterdir()), [file])

    def test_a_job_over_the_memory_limit_streams_through_two_devices(self):
        self.place("example", "plugins/example.dll")
        job = adding("example.scale", 0) | {"checks": [], "outputs": {"out": "out.raw"}}
        job["buffers"]["x"] = {"dtype": "float32", "shape": [2**20], "fill": "i"}
        self.write("job.json", job)
        limits = ["--device", "emu,emu", "--memory-limit", "2MiB"]
        self.assertTrue(json.loads(self.kerndock("run", "job.json", "--json", *limits))["streamed"])
        written = struct.unpack(f"<{2**20}f", (self.folder / "out.raw").read_bytes())
        self.assertTrue(written == tuple(range(0, 2**21, 2)))

    def test_what_cannot_be_read_or_written_is_refused_with_the_cause(self):
        self.write("in.raw", NUMBERS)
        self.write("locked.raw", b"kept").chmod(0o444)
        (self.folder / "folder.raw").mkdir()
        self.serve()
        for source, target, cause in (
            ("folder.raw", "out.raw", "it is a folder"),
            ("in.raw", "folder.raw", "a folder or a device"),
            ("in.raw", {"file": "NUL", "format": "raw"}, "a folder or a device"),
            ("in.raw", "at 12:30.raw", "Windows allows none of"),
            ("in.raw", "locked.raw", "read-only"),
        ):
            with self.subTest(target):
                self.assert_refused(self.ask(copying(source, target)), 2, cause)
        self.assertEqual((self.folder / "locked.raw").read_bytes(), b"kept")

    def test_wildcards_find_jobs_and_inputs(self):
        for name in ("b.raw", "ä.RAW", "c.raws"):
            self.write(f"in/{name}", NUMBERS)
        for name in ("one", "two"):
            self.write(f"jobs/{name}.json", {})
        self.assertEqual(len(self.kerndock("run", r"jobs\*.json", "--json").splitlines()), 2)
        self.write("each.json", copying("${file}", "one/${file_stem}.bin"))
        self.kerndock("run", "each.json", "--each", r"file=i?\*.raw")
        self.assertEqual({file.name for file in self.folder.glob("one/*")}, {"b.bin", "ä.bin"})

    def test_every_format_reads_back_what_it_wrote(self):
        image = {"dtype": "uint8", "shape": [8, 8], "fill": "100 + i // 8"}
        self.serve()
        for extension in ("npy", "npz", "safetensors", "csv", "png", "jpg"):
            with self.subTest(extension):
                file = f"żółw.{extension}"
                self.assert_passes(self.ask({"buffers": {"x": image}, "outputs": {"x": file}}))
                check = {"buffer": "x", "equals": image["fill"], "atol": 2 * (extension == "jpg")}
                job = {"buffers": {"x": {"file": file, "dtype": "float32"}}, "checks": [check]}
                self.assert_passes(self.ask(job))

    def test_an_error_inside_libpng_is_an_error_and_no_crash(self):
        picture = (SOURCE / "configs/picture.png").read_bytes()
        self.write("cut.png", picture[:2000])
        report = self.run_job({"buffers": {"x": {"file": "cut.png"}}}, status=2)
        self.assert_refused(report, 2, "the PNG is truncated")

    def test_watch_runs_again_when_a_plugin_is_rebuilt(self):
        self.place("add_1", "plugins/adder.dll")
        self.write("job.json", adding("adder.add", 2))
        watcher = self.start("watch", "job.json", "--device", "emu", "--json")
        self.assertEqual(json.loads(watcher.stdout.readline())["status"], "failed")
        self.place("add_2", "new.dll").replace(self.folder / "plugins/adder.dll")
        self.assert_passes(json.loads(watcher.stdout.readline()))
