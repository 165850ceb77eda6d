using System.Globalization;
using System.Runtime.InteropServices;

namespace Tests;

internal static class JobTests
{
    private const string Job = """
        {"vars": {"n": 3, "step": 1, "want": "2 * step", "name": {"text": "sum"}},
         "buffers": {"a": {"dtype": "float32", "shape": ["n"], "fill": "step * i"}},
         "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
         "checks": [{"buffer": "c", "equals": "want * i"}],
         "outputs": {"c": "${name}.bin"}}
        """;

    public static void AJobFileRunsAndItsReportIsRead()
    {
        using var host = OpenHost();
        using var folder = new Scratch();
        JobReport report = host.RunJob(folder.Write("job.json", Job));
        Same(Read(folder["sum.bin"]), [0, 2, 4]);
        Same(report.Devices, [host.Device.Id]);
        Same(report.Checks, [new("c", Passed: true, Elements: 3, Mismatches: 0, Message: null)]);
        Same(report.Outputs, [new("c", folder["sum.bin"])]);
        True(report.Steps is [{ Name: "vector.add", Runs: 1 }] && report.Time > TimeSpan.Zero);
        True(report.Buffers["c"] is { DType: DType.Float32, Shape: [3] });
        Mentions(report.Json, "\"status\":\"passed\"");
    }

    public static void VarsMeanTheSameInACultureOfDecimalCommas()
    {
        using var host = OpenHost();
        using var folder = new Scratch();
        var commas = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        commas.NumberFormat.NumberDecimalSeparator = ",";
        var options = new JobOptions
        {
            Folder = folder.Path,
            Vars = { ["n"] = 2, ["step"] = 0.25, ["name"] = "größe" },
        };
        Task.Run(() =>
        {
            CultureInfo.CurrentCulture = commas;
            host.RunJobText(Job, options);
        }).Wait();
        Same(Read(folder["größe.bin"]), [0, 0.5f]);
    }

    public static void AVarMayBeInfinite()
    {
        using var host = OpenHost();
        const string job = """
            {"vars": {"low": 0}, "buffers": {"x": {"shape": [2], "fill": "low"}},
             "checks": [{"buffer": "x", "equals": "-inf"}]}
            """;
        var options = new JobOptions { Vars = { ["low"] = double.NegativeInfinity } };
        True(host.RunJobText(job, options).Checks is [{ Passed: true }]);
    }

    public static void AFailedCheckThrowsWithTheReport()
    {
        using var host = OpenHost();
        using var folder = new Scratch();
        var options = new JobOptions { Folder = folder.Path, Vars = { ["want"] = 5 } };
        var failure = Throws<JobFailedException>(() => host.RunJobText(Job, options), "\"c\"");
        True(failure.Report?.Checks is [{ Passed: false, Mismatches: 2, Message: not null }]);
    }

    public static void AWrongJobThrowsByTheKindOfItsMistake()
    {
        using var host = OpenHost();
        Throws<InputException>(() => host.RunJobText("""{"stepz": []}"""), "stepz", "steps");
        Throws<InputException>(() => host.RunJob("/no/such/job.json"), "/no/such/job.json");
        Throws<PluginException>(() => host.RunJobText(Job.Replace("vector", "none")), "none");
    }

    public static void ADryRunPlansAndWritesNothing()
    {
        using var host = OpenHost();
        using var folder = new Scratch();
        JobReport report = host.RunJobText(Job, new() { Folder = folder.Path, DryRun = true });
        Same(report.Buffers["c"].Shape, [3]);
        Same(Directory.GetFiles(folder.Path), []);
    }

    public static void AJobOverTheMemoryLimitStreams()
    {
        using var host = OpenHost();
        using var folder = new Scratch();
        var options = new JobOptions { Folder = folder.Path, Vars = { ["n"] = 1 << 20 } };
        True(!host.RunJobText(Job, options).Streamed);
        True(host.RunJobText(Job, options with { MemoryLimit = 4 << 20 }).Streamed);
        Same(Read(folder["sum.bin"]), Ramp(1 << 20, step: 2));
    }

    public static void RepeatedStepsGiveTheSameAsGraphs()
    {
        using var host = OpenHost();
        JobReport report = host.RunJobText("""
            {"buffers": {"x": {"dtype": "int32", "shape": [8]}},
             "steps": [{"repeat": 100, "steps": [
                 {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}}]}],
             "checks": [{"buffer": "x", "equals": 100}]}
            """, new() { UseGraphs = true });
        True(report.Checks is [{ Passed: true, Elements: 8 }]);
    }

    public static void TheSanitizersFindingsAreInTheReport()
    {
        using var host = new Host("emu");
        using var folder = new Scratch();
        string job = Job.Replace("step * i", "undefined");
        var options = new JobOptions { Folder = folder.Path, Sanitize = true };
        var failure = Throws<JobFailedException>(() => host.RunJobText(job, options));
        True(failure.Report?.Findings is [{ Kind: "uninitialized", Line: > 0 }, ..]);
    }

    private static float[] Read(string file) =>
        MemoryMarshal.Cast<byte, float>(File.ReadAllBytes(file)).ToArray();
}
