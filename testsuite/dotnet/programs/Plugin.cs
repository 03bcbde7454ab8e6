using System;

public static class Plugin
{
    public static int Run(Func<int> back)
    {
        int result = back();
        return result + 1;
    }
}
