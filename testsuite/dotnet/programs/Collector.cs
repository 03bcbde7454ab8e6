using System;
using System.Runtime.CompilerServices;
using System.Threading;

// One thread collects for ever, and so keeps stopping the main one.
static class Collector
{
    static volatile int divisor = 1;

    public static void Run()
    {
        new Thread(() => { for (;; Thread.Sleep(1)) GC.Collect(0); }).Start();
        Spin();
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Spin() { for (long n = long.MaxValue; ;) n = Slow(n); }

    // This has neither a loop nor a call, at which it could be stopped. So the runtime hijacks its return.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Slow(long n) => Divide(Divide(Divide(Divide(Divide(Divide(Divide(Divide(n))))))));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Divide(long n) => n / divisor / divisor / divisor / divisor;
}
