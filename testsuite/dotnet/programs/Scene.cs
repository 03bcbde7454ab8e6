using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

// Where a program stops. It prints the runtime's own trace, as the harness reads it, with the IL offset for a column.
public static class Scene
{
    [DllImport("libc")] static extern nint write(int fd, byte[] text, nint count);
    [DllImport("libc")] static extern nint read(int fd, out byte one, nint count);
    [DllImport("libc")] static extern int gettid();

    // While there is an act, a stop prints to standard error under its name, and then waits for input.
    public static volatile string Act;
    public static readonly SemaphoreSlim Stopped = new(0);

    // The trace is taken on the line of the stop, so that it holds there.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Stop()
    {
        var text = Describe(new StackTrace(true)); if (Act == null) write(1, text, text.Length); else { Tell(text); read(0, out _, 1); }
        return 1;
    }

    static void Tell(byte[] trace)
    {
        var text = Encoding.UTF8.GetBytes($"act {Act} {gettid()}\n").Concat(trace).ToArray();
        write(2, text, text.Length);
        Stopped.Release();
    }

    // Mark prints the trace of its caller, for a crash on the same line.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Mark()
    {
        var text = Describe(new StackTrace(1, true));
        write(2, text, text.Length);
        return 0;
    }

    static byte[] Describe(StackTrace trace) => Encoding.UTF8.GetBytes(string.Concat(trace.GetFrames()
        // The runtime lists an imported function as if it were managed.
        .Where(f => f.GetMethod() is { } method && !method.Attributes.HasFlag(MethodAttributes.PinvokeImpl))
        .Where(f => !f.GetMethod().MethodImplementationFlags.HasFlag(MethodImplAttributes.InternalCall))
        .Select(f => $"{Name(f.GetMethod())}@{f.GetFileName()}:{f.GetFileLineNumber()}:{Math.Max(f.GetILOffset(), 0)}\n")));

    static string Name(MethodBase method) =>
        method.DeclaringType is { } type ? type.FullName.Replace('+', '.') + "." + method.Name : method.Name;
}
