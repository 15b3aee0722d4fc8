using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Ninegrid.EndToEnd
{
    internal static class Program
    {
        private static readonly Dictionary<string, Func<Stage, Task>> Scenarios = new()
        {
            ["main"] = Basics.MainPath,
            ["state"] = Basics.State,
            ["chat"] = Basics.Chat,
            ["refusals"] = Basics.Refusals,
            ["logins"] = Basics.Logins,
            ["untrusted"] = Basics.Untrusted,
            ["browser"] = Basics.Browser,
            ["loss"] = Outages.Loss,
            ["cut"] = Outages.Cut,
            ["restart"] = Outages.Restart,
            ["long-frame"] = Outages.LongFrame,
            ["full-pool"] = Outages.FullPool,
            ["transfers"] = Transfers.CrossAndStop,
            ["zones"] = World.Zones,
            ["walls"] = World.Walls,
            ["interpolation"] = World.Interpolation,
            ["glides"] = World.Glides,
            ["projectiles"] = World.Projectiles,
        };

        /// <summary>Takes a scenario's name and the server's address.</summary>
        private static int Main(string[] args)
        {
            try
            {
                using var stage = new Stage(args[1], Environment.GetEnvironmentVariable("CA"));
                stage.Run(Scenarios[args[0]]);
                Console.WriteLine("passed");
                return 0;
            }
            catch (Exception error)
            {
                Console.Error.WriteLine(error);
                return 1;
            }
        }
    }
}
