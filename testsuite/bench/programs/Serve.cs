// A server for the bench, with threads that wait deep in their stacks. It times its pauses as serve.js does.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;

static class Serve
{
    const int Workers = 8, Depth = 20;

    static int Down(int depth, Action bottom)
    {
        if (depth == 0) bottom();
        return Down(depth - 1, bottom) + 1;
    }

    static void Main()
    {
        var waiting = new CountdownEvent(Workers);
        foreach (int n in Enumerable.Range(0, Workers))
            new Thread(() => Down(Depth, () => { waiting.Signal(); Thread.Sleep(-1); })) { Name = $"worker {n}", IsBackground = true }.Start();
        waiting.Wait();
        Down(Depth, Work);
    }

    static void Work()
    {
        int parent = getppid();
        long last = Stopwatch.GetTimestamp();
        for (TimeSpan longest = default; getppid() == parent;)
        {
            bool asked = File.Exists("ask");
            long now = Stopwatch.GetTimestamp();
            var pause = Stopwatch.GetElapsedTime(last, now);
            last = now;
            if (pause > longest) longest = pause;
            if (!asked) continue;
            File.Delete("ask");
            Console.WriteLine((long)longest.TotalNanoseconds);
            longest = default;
        }
    }

    [System.Runtime.InteropServices.DllImport("libc")] static extern int getppid();
}
