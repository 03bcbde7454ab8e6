using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

// Each argument names an act, which stops once under one kind of frame. After "together", each stays at
// its stop, so that one core has them all. The last then has the main thread, and each other one of its own.
static unsafe class Tour
{
    static void Main(string[] args)
    {
        bool together = args[0] == "together";
        foreach (var act in args[(together ? 1 : 0)..])
        {
            Scene.Act = together ? act : null;
            if (together && act != args[^1])
            {
                new Thread(() => Play(act)) { Name = "the thread that plays " + act }.Start();
                Scene.Stopped.Wait();
            }
            else
                Play(act);
        }
    }

    static void Play(string act)
    {
        switch (act)
        {
            case "tiers": Warm(); break;
            case "osr": Loop(); break;
            case "callback": Sort(); break;
            case "unmanaged": Relay(); break;
            case "library": Library(); break;
            case "generics": new Shop.Outer<string>.Inner<int>().Visit(1.5); break;
            case "instances": new List<Point> { default }.ConvertAll(point => Scene.Stop()); break;
            case "iterator": Numbers().Sum(); break;
            case "stackalloc": Grow(100); break;
            case "initializer": GC.KeepAlive(Late.Value); break;
            case "finally": try { Cleanup(); } catch (InvalidOperationException) { } break;
            case "catch": Recover(); break;
            case "precompiled": Dispose(); break;
            case "fault": Guard(); break;
            case "range": Check(); break;
            case "dynamic": Emit(); break;
            case "built": Build(); break;
            case "async": Pool.Run(); break;
            case "thread": Named(); break;
            case "file": Enter(Assembly.LoadFrom("Plugin.dll")); break;
            case "memory": Enter(Assembly.Load(File.ReadAllBytes("shifted/Plugin.dll"))); break;
            case "symbols": Enter(Assembly.Load(File.ReadAllBytes("Plugin.dll"), File.ReadAllBytes("Plugin.pdb"))); break;
            case "collectible": Enter(new AssemblyLoadContext("", true).LoadFromAssemblyPath(Path.GetFullPath("Plugin.dll"))); break;
            case "embedded": Enter(Assembly.Load(File.ReadAllBytes("Embedded.dll"))); break;
            case "collect": Collector.Run(); break;
            default: Endings.Play(act); break;
        }
    }

    // Only optimised code has Folded inlined, which its trace then lacks.
    static int Folded(bool stop) => stop ? Scene.Stop() + 1 : Depth();
    [MethodImpl(MethodImplOptions.NoInlining)] static int Depth() => new System.Diagnostics.StackTrace().FrameCount;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Leaf(bool stop) => Folded(stop) + 1;
    static void Warm()
    {
        for (int cold = Leaf(false); Leaf(false) == cold;)
            Thread.Sleep(1);
        Leaf(true);
    }

    static int Loop()
    {
        int sum = 0;
        for (int i = 0; i < 1_000_000; i++)
            sum += i == 900_000 ? Scene.Stop() : i;
        return sum;
    }

    delegate int Order(nint a, nint b);
    [DllImport("libc")] static extern void qsort(int[] items, nint count, nint size, Order order);
    static int Compare(nint a, nint b) => Scene.Stop();
    static void Sort() => qsort(new int[2], 2, 4, Compare);

    [DllImport("tour")] static extern int relay(delegate* unmanaged<int> back);
    [UnmanagedCallersOnly] static int Back() => Scene.Stop();
    static int Relay() => relay(&Back);

    static object Library() => new Lazy<object>(() =>
    {
        Array.ForEach(new[] { "one" }, item => Scene.Stop());
        return null;
    }).Value;

    struct Point { }

    static IEnumerable<int> Numbers()
    {
        int Local() => Scene.Stop();
        yield return Local();
    }

    static int Grow(int size)
    {
        Span<byte> near = stackalloc byte[size];
        return (size < 1000 ? Grow(size * 50) : Scene.Stop()) + near[0];
    }

    static class Late
    {
        public static readonly object Value;
        static Late() => Value = Scene.Stop();
    }

    static void Fail() => throw new InvalidOperationException();
    static void Cleanup()
    {
        try { Fail(); }
        finally { Scene.Stop(); }
    }

    static void Recover()
    {
        try { Fail(); }
        catch (InvalidOperationException) { Scene.Stop(); }
    }

    // The library's foreach disposes of this in a handler of its own.
    class Broken : IEnumerable<object>, IEnumerator<object>
    {
        public IEnumerator<object> GetEnumerator() => this;
        System.Collections.IEnumerator System.Collections.IEnumerable.GetEnumerator() => this;
        public object Current => null;
        public bool MoveNext() => throw new InvalidOperationException();
        public void Reset() { }
        public void Dispose() => Scene.Stop();
    }

    static void Dispose()
    {
        try { new List<object>(new Broken()); }
        catch (InvalidOperationException) { }
    }

    // Its first instruction faults.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Load(int[] none) => none.Length;
    static int Guard()
    {
        try { return Load(null); }
        catch (NullReferenceException) when (Scene.Stop() == 1) { return 0; }
    }

    static volatile int last;

    // The call that throws lies after the method's end.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Pick(int[] items, int index)
    {
        if (index < 0)
            return 0;
        last = items[index];
        return Depth();
    }

    static int Check()
    {
        try { return Pick(new int[1], 1); }
        catch (IndexOutOfRangeException) when (Scene.Stop() > 0) { return 0; }
    }

    static void CallArgument(ILGenerator il)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, typeof(Func<int>).GetMethod("Invoke"));
        il.Emit(OpCodes.Neg);
        il.Emit(OpCodes.Ret);
    }

    static int Emit()
    {
        var method = new DynamicMethod("emitted", typeof(int), new[] { typeof(Func<int>) });
        CallArgument(method.GetILGenerator());
        return method.CreateDelegate<Func<Func<int>, int>>()(Scene.Stop);
    }

    // The methods are defined out of their types' order, which metadata then has to map.
    static int Build()
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new("Built"), AssemblyBuilderAccess.Run).DefineDynamicModule("Built");
        TypeBuilder first = module.DefineType("Made.First"), second = module.DefineType("Made.Second");
        foreach (var (type, name) in new[] { (second, "One"), (first, "Two"), (second, "Three") })
            CallArgument(type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static, typeof(int), new[] { typeof(Func<int>) }).GetILGenerator());
        second.CreateType();
        return first.CreateType().GetMethod("Two").CreateDelegate<Func<Func<int>, int>>()(Scene.Stop);
    }

    static void Named()
    {
        var thread = new Thread(() => Scene.Stop()) { Name = "Bestellungen prüfen, Nummer 7" };
        thread.Start();
        thread.Join();
    }

    static int Enter(Assembly plugin) => plugin.GetType("Plugin").GetMethod("Run").CreateDelegate<Func<Func<int>, int>>()(Scene.Stop);
}

static class Pool
{
    static async Task Later()
    {
        await Task.Yield();
        Scene.Stop();
    }

    public static void Run() => Later().Wait();
}

namespace Shop
{
    class Outer<T>
    {
        public class Inner<U>
        {
            public int Visit<V>(V value) => Größe;
            int Größe => Scene.Stop();
        }
    }
}
