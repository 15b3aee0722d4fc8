using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Trial;

namespace Ninegrid.EndToEnd
{
    /// <summary>It plays against test/csharp/game/roaming.ts, where a player changes nodes past x = 50.</summary>
    internal static class Transfers
    {
        public static async Task CrossAndStop(Stage stage)
        {
            var otherUrl = await Stage.Ask("other");
            var ada = new Talker(await stage.Join(At(38, Following.Interpolate)));
            var bob = new Talker(await stage.Join(At(39, Following.Spline), otherUrl));
            var cyd = new Talker(await stage.Join(At(54, Following.Spline)));
            var walkers = new[] { ada, bob };
            var all = new[] { ada, bob, cyd };
            Task Until(Func<bool> condition, [CallerLineNumber] int line = 0) => stage.Until(() =>
            {
                foreach (var walker in walkers) walker.Talk();
                return condition();
            }, line);

            // They have joined at different nodes, and each goes to the one that serves its place.
            await stage.Until(() =>
            {
                foreach (var each in all) each.Ask();
                return all.All(each => each.Node != "" && each.Client.Entities.Count == 2)
                    && ada.Node == bob.Node && ada.Node != cyd.Node;
            });
            var (west, east) = (ada.Node, cyd.Node);
            foreach (var each in all) each.Listen();

            var isWalking = true;
            var walks = Task.WhenAll(walkers.Select(async walker =>
            {
                for (var leg = 0; isWalking; leg++)
                    await stage.Walk(walker.Client, new(52 + leg % 2 * 4, 0, 10));
            }));
            await Until(() => walkers.All(each => each.Node == east));
            await Until(() => ada.Client.Link.Udp == stage.HasUdp);

            stage.StopPolling(cyd.Client);
            var stopping = Stage.Ask($"stop {east}");
            await Until(() => stopping.IsCompleted && walkers.All(each => each.Node == west));
            stage.StartPolling(cyd.Client);
            isWalking = false;
            await Until(() => walks.IsCompleted);

            Check.Equal(west, (await cyd.Client.Order("where")).Text);
            foreach (var walker in walkers)
            {
                await stage.UntilServerHas(walker.Client, walker.Client.Position);
                foreach (var viewer in all.Where(each => each != walker))
                    await stage.UntilSeen(viewer.Client, walker.Client.Id, walker.Client.Position);
            }
            await stage.Until(() => ada.Client.Link.Udp == stage.HasUdp);
            await stage.Until(() => all.All(each => each.HasHeardAll(walkers)));
            foreach (var each in all) each.CheckAll(walkers);
        }

        private static ConnectOptions At(int x, Following follow) =>
            new() { Follow = follow, Params = { ["x"] = $"{x}" } };

        /// <summary>A client that sends, chats and asks all the time, and counts what comes back.</summary>
        private sealed class Talker
        {
            private const int FramesPerLine = 25;

            private readonly List<int> _echoes = new();
            private readonly List<ChatLine> _chat = new();

            /// <summary>A transfer must raise none of these.</summary>
            private readonly List<string> _events = new();
            private Task<Order.Types.Done>? _asking;
            private int _sent, _asked, _said;

            public Talker(NinegridClient client) => Client = client;

            public NinegridClient Client { get; }

            /// <summary>The name of the node that last answered.</summary>
            public string Node { get; private set; } = "";

            public void Listen()
            {
                Client.On(5001, body => _echoes.Add(BitConverter.ToInt32(body)));
                Client.ChatReceived += _chat.Add;
                Client.Disconnected += error => _events.Add($"disconnected: {error.Message}");
                Client.Reconnected += _ => _events.Add("reconnected");
                Client.Closed += error => _events.Add($"closed: {error.Message}");
                Client.ZoneChanged += _ => _events.Add("zone");
                Client.Placed += place => _events.Add($"placed at {place.Position}");
                Client.Entered += entity => _events.Add($"{entity} entered");
                Client.Left += entity => _events.Add($"{entity} left");
                Client.StateChanged += entity => _events.Add($"{entity} changed");
                Client.OwnStateChanged += () => _events.Add("own state");
                // A new handler is told of those who are in view already.
                _events.Clear();
            }

            public void Ask()
            {
                if (_asking is { IsCompleted: false }) return;
                if (_asking?.GetAwaiter().GetResult() is { } answer)
                {
                    Check.Equal(++_asked, answer.Number);
                    Node = answer.Text;
                }
                _asking = Client.Order("ask");
            }

            public void Talk()
            {
                Check.Sequence(Array.Empty<string>(), _events);
                Client.Send(5000, BitConverter.GetBytes(++_sent));
                if (_sent % FramesPerLine == 0) Client.Say($"{++_said}");
                if (_sent % 5 == 0) Ask();
            }

            public bool HasHeardAll(Talker[] speakers) =>
                _events.Count > 0 || (_echoes.Count >= _sent && _chat.Count >= speakers.Sum(each => each._said));

            public void CheckAll(Talker[] speakers)
            {
                Check.Sequence(Array.Empty<string>(), _events);
                Check.Sequence(Enumerable.Range(1, _sent), _echoes);
                foreach (var speaker in speakers)
                {
                    var heard = _chat.Where(line => line.From == speaker.Client.Id).Select(line => line.Text);
                    Check.Sequence(Enumerable.Range(1, speaker._said).Select(count => $"{count}"), heard);
                }
                Check.Equal((100, 20), (Client.State<Sheet>().Health, Client.PrivateState<Sheet>().Items.Count));
            }
        }
    }
}
