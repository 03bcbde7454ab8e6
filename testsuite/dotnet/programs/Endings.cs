using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

// The acts that crash.
static class Endings
{
    public static void Play(string act)
    {
        switch (act)
        {
            case "unhandled": Throw(); break;
            case "null": Follow(null); break;
            case "failfast": GiveUp(); break;
            case "native": Smash(); break;
            case "overflow": Overflow(); break;
            default: throw new ArgumentException(act);
        }
    }

    static void Throw() => throw new InvalidOperationException("order " + Scene.Mark());
    static int Follow(int[] none) => Scene.Mark() + none.Length;
    static void GiveUp() => Environment.FailFast("order " + Scene.Mark());

    [DllImport("tour")] static extern int smash(nint nowhere);
    static int Smash() => smash(Scene.Mark());

    static void Overflow()
    {
        var thread = new Thread(() => Down(0), 256 << 10);
        thread.Start();
        thread.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static int Down(int depth) => Down(depth + 1) + 1;
}
