using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Trial;

namespace Ninegrid.EndToEnd
{
    /// <summary>A game's main thread, as in Unity: each frame polls the clients, and goes on with what awaited.</summary>
    internal sealed class Stage : SynchronizationContext, IDisposable
    {
        private static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

        private readonly ConcurrentQueue<(SendOrPostCallback Callback, object? State)> _posted = new();
        private readonly List<NinegridClient> _clients = new();
        private readonly int _thread = Environment.CurrentManagedThreadId;
        private readonly Stopwatch _clock = Stopwatch.StartNew();
        private readonly string? _ca;

        public Stage(string url, string? ca) => (Url, _ca) = (url, ca);

        public string Url { get; }

        /// <summary>The zone in which this scenario's players meet.</summary>
        public string Room { get; } = Guid.NewGuid().ToString();

        public bool HasUdp => !Url.StartsWith("ws", StringComparison.Ordinal);

        public override void Post(SendOrPostCallback d, object? state) => _posted.Enqueue((d, state));

        public void Run(Func<Stage, Task> scenario)
        {
            SetSynchronizationContext(this);
            var task = scenario(this);
            while (!task.IsCompleted)
            {
                Thread.Sleep(10);
                foreach (var client in _clients.ToArray()) client.Poll();
                for (var due = _posted.Count; due > 0 && _posted.TryDequeue(out var next); due--)
                    next.Callback(next.State);
            }
            task.GetAwaiter().GetResult();
        }

        public async Task<NinegridClient> Join(ConnectOptions? options = null, string? url = null)
        {
            options ??= new ConnectOptions();
            options.Params["room"] = Room;
            options.Ca = _ca;
            var client = await NinegridClient.ConnectAsync(url ?? Url, options);
            // With no handler for Error, Poll throws what these do.
            client.Entered += _ => CheckThread();
            client.Disconnected += _ => CheckThread();
            client.Reconnected += _ => CheckThread();
            client.Closed += _ => CheckThread();
            StartPolling(client);
            return client;
        }

        public void StartPolling(NinegridClient client) => _clients.Add(client);

        public void StopPolling(NinegridClient client) => _clients.Remove(client);

        public void CheckThread() => Check.Equal(_thread, Environment.CurrentManagedThreadId);

        public async Task Until(Func<bool> condition, [CallerLineNumber] int line = 0)
        {
            var deadline = _clock.Elapsed + Patience;
            while (!condition())
            {
                if (_clock.Elapsed > deadline) throw new TimeoutException($"waited in vain on line {line}");
                await Task.Yield();
            }
        }

        /// <summary>Walks at 8 units a second, a step each frame, to where the goal is or a wall stops it.</summary>
        public async Task Walk(NinegridClient client, Vector3 goal)
        {
            var (start, startedAt) = (client.Position, _clock.Elapsed);
            for (var share = 0f; share < 1;)
            {
                await Task.Yield();
                share = Math.Min(1, (float)(_clock.Elapsed - startedAt).TotalSeconds * 8 / Vector3.Distance(start, goal));
                client.Move(Vector3.Lerp(start, goal, share));
            }
        }

        public Task UntilSeen(NinegridClient viewer, int id, Vector3 at, [CallerLineNumber] int line = 0) =>
            Until(() => viewer.Entities.TryGetValue(id, out var seen) && Check.IsNear(at, seen.Position), line);

        public async Task UntilServerHas(NinegridClient client, Vector3 at)
        {
            var deadline = _clock.Elapsed + Patience;
            Vector3 there;
            do there = (await client.Order("where")).At.ToVector();
            while (!Check.IsNear(at, there) && _clock.Elapsed < deadline);
            Check.Near(at, there);
        }

        /// <summary>Has the test that started this program do something, while frames go on. Gives its answer.</summary>
        public static async Task<string> Ask(string what)
        {
            Console.WriteLine(what);
            return await Task.Run(Console.ReadLine) ?? throw new InvalidOperationException("the test has ended");
        }

        public void Dispose()
        {
            foreach (var client in _clients) client.Dispose();
        }
    }

    internal static class Orders
    {
        /// <summary>The verbs are in test/csharp/game/game.ts.</summary>
        public static Task<Order.Types.Done> Order(
            this NinegridClient client, string verb, string text = "", int number = 0, Vector3 at = default) =>
            client.RequestAsync<Order.Types.Done>(
                new Order { Verb = verb, Text = text, Number = number, At = new() { X = at.X, Z = at.Z } });

        public static Vector3 ToVector(this Trial.FlatShapes.Area at) => new(at.X, 0, at.Z);
    }
}
