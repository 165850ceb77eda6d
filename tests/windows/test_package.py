import subprocess

from harness import BUILD, UNDER_WINE, WindowsTest

WORDS_OF_LICENCES = {
    "boost": b"Boost Software License",
    "cli11": b"Redistribution and use in source and binary forms",
    "cuda": b"NVIDIA",
    "fmt": b"Permission is hereby granted",
    "LGPL-2.1": b"GNU LESSER GENERAL PUBLIC LICENSE",
    "libcsv": b"Lesser General Public",
    "libjpeg-turbo": b"Independent JPEG Group",
    "libpng": b"PNG Reference Library",
    "minizip": b"This notice may not be removed",
    "nlohmann-json": b"Permission is hereby granted",
    "spdlog": b"Permission is hereby granted",
    "zlib": b"This notice may not be removed",
}
WORDS_OF_LICENCES_WITH_MINGW = {
    "gcc-runtime": b"GCC RUNTIME LIBRARY EXCEPTION",
    "GPL-3": b"GNU GENERAL PUBLIC LICENSE",
    "mingw-w64": b"winpthreads",
    "vcruntime": b"MICROSOFT",
}


class Installed(WindowsTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "installed"
        install = ["cmake", "--install", BUILD, "--prefix", self.prefix]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)

    def test_it_carries_the_licence_texts_of_what_it_holds(self):
        wanted = WORDS_OF_LICENCES | (WORDS_OF_LICENCES_WITH_MINGW if UNDER_WINE else {})
        for name, words in wanted.items():
            text = (self.prefix / f"share/doc/kerndock/licenses/{name}.txt").read_bytes()
            self.assertTrue(words in text, name)

    def test_libcsv_is_a_dll_that_travels_with_it(self):
        [dll] = self.prefix.glob("bin/*csv.dll")
        for name in ("kerndock.exe", "kerndock.dll"):
            self.assertTrue(dll.name.encode() in (dll.parent / name).read_bytes(), name)
        self.assertIn("emu", self.kerndock("devices", program=dll.parent / "kerndock.exe"))
