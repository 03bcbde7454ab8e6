using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Xml.Linq;

// Works for ever on its main thread, and prints before each lap:
//   Laps.dll csc PATH ARG...   runs the C# compiler at PATH with these arguments
//   Laps.dll library           uses JSON, XML, LINQ and regular expressions
static class Laps
{
    [DllImport("libc")] static extern nint write(int fd, string text, nint count);

    // This frame must stay as it is, so it is neither replaced on the stack nor given the others' code.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void Main(string[] args)
    {
        var lap = args[0] == "csc" ? Compiler(args) : Library;
        for (;;)
        {
            Print();
            Run(lap);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)] static void Print() => write(1, "\n", 1);
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)] static void Run(Action lap) => lap();

    static Action Compiler(string[] args)
    {
        var main = Assembly.LoadFrom(args[1]).EntryPoint.CreateDelegate<Func<string[], int>>();
        return () =>
        {
            if (main(args[2..]) != 0)
                Environment.Exit(1);
        };
    }

    record struct Item(string Name, int Count, double[] Prices);

    static void Library()
    {
        var items = Enumerable.Range(0, 12).Select(n => new Item($"item {n * 7919 % 101}", n, new[] { n / 3.0, 2 })).ToList();
        for (int round = 0; round < 3; round++)
        {
            var copy = JsonSerializer.Deserialize<List<Item>>(JsonSerializer.Serialize(items));
            var groups = copy.OrderBy(item => item.Name, StringComparer.Ordinal).GroupBy(item => item.Count % 5);
            var text = new XElement("all", groups.Select(g => new XElement("group", g.Select(item => item.Name)))).ToString();
            Regex.Replace(XElement.Parse(text).Value, @"(\w+) (\d+)", m => m.Groups[2].Value, RegexOptions.Compiled);
        }
    }
}
