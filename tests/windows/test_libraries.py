from harness import WindowsTest

DECLARATION = "int scale(float* x, unsigned long n, double factor, char refuses, float offset)"


class LibrarySteps(WindowsTest):
    def call(self, function, arguments, status=0):
        self.place("scale", "scale.dll")
        job = {
            "buffers": {"x": {"shape": [1000], "fill": "i"}},
            "steps": [{"library": "scale.dll", "function": function, "args": arguments}],
            "checks": [{"buffer": "x", "equals": "2.5 * i - 3"}],
        }
        return self.run_job(job, status=status)

    def test_a_function_gets_a_host_array_and_numbers_of_each_kind(self):
        self.assert_passes(self.call(DECLARATION, ["x", "size(x)", 2.5, 0, -3]))

    def test_an_error_code_fails_the_step(self):
        report = self.call(DECLARATION, ["x", "size(x)", 2.5, 1, -3], status=4)
        self.assert_refused(report, 4, "scale", "7")

    def test_a_long_has_32_bits(self):
        report = self.call(DECLARATION, ["x", 2**32, 2.5, 0, -3], status=2)
        self.assert_refused(report, 2, "args[1]")
