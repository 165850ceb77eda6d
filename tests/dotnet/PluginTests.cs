using System.Runtime.InteropServices;

namespace Tests;

internal static class PluginTests
{
    public static void TheNativeLibraryIsOfThePackagesVersion() =>
        Equal(Host.Version, typeof(Host).Assembly.GetName().Version!.ToString(3));

    public static void AHostsDeviceIsOneOfThoseListed()
    {
        using var host = OpenHost();
        True(host.Device.MemoryBytes > 0 && host.Device.ComputeCapability >= new Version(7, 5));
        True(Host.ListDevices().Contains(host.Device));
        Equal(Host.ListDevices()[^1].Id, "emu");
    }

    public static void TheBundledPluginsComeWithTheApplication()
    {
        using var host = OpenHost();
        PluginFile vector = host.ListPlugins().Single(plugin => plugin.Name == "vector");
        string beside = Directory.GetFiles(
            AppContext.BaseDirectory, "vector.so", SearchOption.AllDirectories).Single();
        Equal(vector.File, beside);
    }

    public static void APluginDescribesItsOps()
    {
        using var host = OpenHost();
        OpInfo op = host.DescribePlugin("vector").Ops.Single(op => op.Name == "iterate");
        Mentions(op.Doc, "r * x * (1 - x)");
        True(op is { Elementwise: true, InPlace: true, GpuOnly: false });
        Same(op.Args.Select(arg => $"{arg.Kind} {arg.Name}"),
            ["In x", "Param r", "Param times", "Out out"]);
        Same(op.Args[0].DTypes, [DType.Float32, DType.Float64]);
        True(op.Args[1].Default is null && op.Args[2] is { Default: 1, Range: [0, int.MaxValue] });

        ArgInfo filled = host.DescribePlugin("core").Ops.Single(op => op.Name == "fill").Args[0];
        Equal(filled.Kind, ArgKind.InOut);
        Same(filled.DTypes.Order(), Enum.GetValues<DType>());
    }

    public static void AChangedFileIsReloadedAndABrokenOneIsNot()
    {
        using var folder = new Scratch();
        byte[] library = File.ReadAllBytes(BundledVector());
        File.WriteAllBytes(folder["vector.so"], library);
        using var host = new Host(new HostOptions { Device = Device, PluginDirs = [folder.Path] });
        int[] data = [1];
        Call old = host.Op("vector.add").Bind("a", data).Bind("b", data).Bind("out", data);
        Equal(host.DescribePlugin("vector").File, folder["vector.so"]);

        // The next version, without a compiler.
        "Elementwize"u8.CopyTo(library.AsSpan(library.AsSpan().IndexOf("Elementwise arith"u8)));
        File.WriteAllBytes(folder["vector.so"], library);
        host.LoadPlugin("vector");
        Mentions(host.DescribePlugin("vector").Doc, "Elementwize");

        File.WriteAllBytes(folder["vector.so"], library[..5000]);
        Throws<PluginException>(() => host.LoadPlugin("vector"), "vector.so");
        old.Run();
        host.Op("vector.add").Bind("a", data).Bind("b", data).Bind("out", data).Run();
        Equal(data[0], 4);
    }

    public static void APluginInTheProcessIsAddedByItsEntry()
    {
        nint entry = NativeLibrary.GetExport(NativeLibrary.Load(BundledVector()), "plugin_entry");
        using var host = OpenHost();
        host.AddStaticPlugin(entry);
        Equal(host.DescribePlugin("vector").File, "");
        int[] data = [21];
        host.Op("vector.add").Bind("a", data).Bind("b", data).Bind("out", data).Run();
        Equal(data[0], 42);
    }

    public static void ATunableIsChosenAndReset()
    {
        using var host = OpenHost();
        TunableInfo tiling =
            host.DescribePlugin("matrix").Ops.Single(op => op.Name == "multiply").Tunables.Single();
        float[] product = [0];
        Call call = host.Op("matrix.multiply").Bind("a", new[] { 1f, 2 }, [1, 2])
            .Bind("b", new[] { 3f, 4 }, [2, 1]).Bind("out", product, [1, 1]);
        call.SetTunable("tiling", tiling.Values[1]).Run();
        Equal(product[0], 11);
        Equal(call.GetConfiguration().Values["tiling"], tiling.Values[1]);
        Equal(call.Reset("tiling").GetConfiguration().Values["tiling"], tiling.Values[0]);
        Throws<InputException>(() => call.SetTunable("tiling", 99).Run(), "99");
    }

    public static void ACallTakesWhatTheCommandHasTuned()
    {
        string command = Environment.GetEnvironmentVariable("KERNDOCK_COMMAND") ??
            throw new SkipException("KERNDOCK_COMMAND does not name the kerndock command");
        using var folder = new Scratch();
        string job = folder.Write("job.json", """
            {"buffers": {"x": {"dtype": "float32", "shape": [777], "fill": "i"}},
             "steps": [{"op": "vector.add", "args": {"a": "x", "b": "x", "out": "y"}}]}
            """);
        Call Add(Host host) =>
            host.Op("vector.add").Bind("a", new float[777]).Bind("b", new float[777]);
        using (var before = OpenHost()) True(!Add(before).GetConfiguration().IsTuned);

        RunProgram(command, "tune", job, "--device", Device, "--budget", "3");
        using var host = OpenHost();
        Configuration tuned = Add(host).GetConfiguration();
        True(tuned.IsTuned);
        True(!Add(host).Untuned().GetConfiguration().IsTuned);
    }

    private static string BundledVector()
    {
        using var host = OpenHost();
        return host.ListPlugins().Single(plugin => plugin.Name == "vector").File;
    }
}
