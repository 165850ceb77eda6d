using Kerndock.Interop;

namespace Kerndock;

public sealed unsafe partial class Host
{
    /// <summary>Runs a job's file to its end, with the newest version of each plugin. A host runs
    /// one job at a time, beside any calls.</summary>
    /// <returns>The report of a job that passed.</returns>
    /// <exception cref="KerndockException">It did not pass; the exception has the report.
    /// </exception>
    public JobReport RunJob(string file, JobOptions? options = null) =>
        RunJob(file ?? throw new ArgumentNullException(nameof(file)), null, options ?? new());

    /// <summary>Runs a job that is given as JSON text.</summary>
    /// <inheritdoc cref="RunJob(string, JobOptions)"/>
    public JobReport RunJobText(string json, JobOptions? options = null) =>
        RunJob(null, json ?? throw new ArgumentNullException(nameof(json)), options ?? new());

    /// <summary>In the user's culture, a half might be "0,5".</summary>
    private static string ToSetting(KeyValuePair<string, object> pair) => pair.Value switch
    {
        double.NaN or float.NaN => $"{pair.Key}=nan",
        double.PositiveInfinity or float.PositiveInfinity => $"{pair.Key}=inf",
        double.NegativeInfinity or float.NegativeInfinity => $"{pair.Key}=-inf",
        _ => FormattableString.Invariant($"{pair.Key}={pair.Value}"),
    };

    private JobReport RunJob(string? file, string? text, JobOptions options)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(options.MemoryLimit);
        string[] settings = [.. options.Vars.Select(ToSetting)];
        using var texts = new TextArena();
        var job = new NativeJob
        {
            Flags = (options.DryRun ? JobFlags.DryRun : 0) |
                (options.Sanitize ? JobFlags.Sanitize : 0) |
                (options.UseGraphs ? JobFlags.UseGraphs : 0) |
                (options.Fuse == true ? JobFlags.FuseAlways : 0) |
                (options.Fuse == false ? JobFlags.FuseNever : 0),
            File = texts.Add(file),
            Text = texts.Add(text),
            Folder = texts.Add(options.Folder),
            Settings = texts.Add(settings),
            SettingCount = settings.Length,
            MemoryLimit = options.MemoryLimit,
        };
        Result result = Native.kerndock_job_run(handle, job, out byte* json);
        KerndockException? failure = result == Result.Ok ? null : result.ToException();
        JobReport? report = json is null ? null : JobReport.Parse(Text.Take(json));
        if (failure is null) return report!;
        if (failure is SanitizerException && report?.Findings is [])
        {
            failure = new JobFailedException(failure.Message);
        }
        failure.Report = report;
        throw failure;
    }
}
