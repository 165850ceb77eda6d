// usage: Tests DEVICE [PART_OF_A_NAME]
// Each public method of a class whose name ends in Tests is a test.
using System.Reflection;
using Tests;

Device = args[0];
if (args is [_, "--exit-by", string way]) return ExitTests.LeaveThingsOpenAndExit(way);

// Nothing of the user's may change a result, or be changed.
using var home = new Scratch();
SetVariable("KERNDOCK_CACHE_DIR", home.Path);
SetVariable("XDG_DATA_HOME", home.Path);
SetVariable("KERNDOCK_PLUGIN_PATH", "");
SetVariable("KERNDOCK_SANITIZE", "");
// With this, emu records graphs as a GPU does.
SetVariable("KERNDOCK_EMU_GRAPH_MS", "10");

// While one host is open, the others need not start the GPU again.
using var first = OpenHost();
Device = first.Device.Id;

var tests = typeof(Expect).Assembly.GetTypes()
    .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
    .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
    .Select(method => (Name: $"{method.DeclaringType!.Name}.{method.Name}", Method: method))
    .Where(test => test.Name.Contains(args.ElementAtOrDefault(1) ?? ""));

int passed = 0, failed = 0, skipped = 0;
foreach ((string name, MethodInfo method) in tests)
{
    // First, so that a crash is seen beside its test.
    Console.Write($"{name} ... ");
    try
    {
        method.CreateDelegate<Action>()();
        Console.WriteLine("ok");
        ++passed;
    }
    catch (SkipException reason)
    {
        Console.WriteLine($"skipped: {reason.Message}");
        ++skipped;
    }
    catch (Exception error)
    {
        Console.WriteLine($"FAILED\n{error}");
        ++failed;
    }
}
Console.WriteLine($"{passed} passed, {failed} failed, {skipped} skipped on {Device}");
return passed > 0 && failed == 0 ? 0 : 1;
