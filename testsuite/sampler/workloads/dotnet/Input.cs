// What the compiler is given in each lap.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

class Order { public string Name { get; init; } public int Count => Name.Length; }

static class Input
{
    static IEnumerable<T> Twice<T>(IEnumerable<T> all) where T : class
    {
        foreach (var one in all) { yield return one; yield return one; }
    }

    static async Task<string> Describe(object thing) => thing switch
    {
        Order { Count: > 1 } order => $"{order.Count} of {order.Name}",
        Func<Task<int>> later => (await later()).ToString(),
        _ => string.Concat(Twice(Array.ConvertAll(new[] { 1, 2 }, n => n + "!"))),
    };
}
