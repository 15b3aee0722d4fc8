using Google.Protobuf;
using Ninegrid.Protocol;
using static Ninegrid.Tests.Session.FakeGame;

namespace Ninegrid.Tests.Session;

public class FuzzTests
{
    private static readonly double[] Extremes = [0, 50, -1, 1e-300, 1e30, -1e38, 1e300, double.NaN, double.PositiveInfinity];

    [Fact]
    public void Whatever_the_server_sends_nothing_is_thrown_and_events_pair_up()
    {
        const int Runs = 1000;
        var closed = Enumerable.Range(0, Runs).Count(Play);
        Assert.InRange(closed, Runs / 5, Runs - Runs / 20);
    }

    /// <summary>Returns whether a frame closed the client.</summary>
    private static bool Play(int seed)
    {
        var random = new Random(seed);
        using var game = Joined(new() { Follow = (Following)random.Next(4), Interpolate = { Events = seed % 2 == 0 } });
        var client = game.Client;
        HashSet<RemoteEntity> inView = [];
        List<Exception> causes = [];
        client.Entered += entity => Assert.True(inView.Add(entity));
        client.Left += entity => Assert.True(inView.Remove(entity));
        client.Closed += causes.Add;
        client.Error += causes.Add;
        client.On<Note>(_ => { });
        client.ChatReceived += _ => { };
        game.View(new Row(1, 10), new Row(2, 20, Vx: 5));

        for (var step = 0; step < 30 && client.Status != ClientStatus.Closed; step++)
        {
            var (type, payload) = AnyFrame(game, random);
            if (payload.Length > 0 && random.Next(12) == 0) payload[random.Next(payload.Length)] = (byte)random.Next(256);
            if (random.Next(40) == 0) payload = payload[..random.Next(payload.Length)];
            game.Server.Receive(type, payload);
            if (type == FrameType.Rebase) game.NameKinds();
            game.Frame(random.Next(120));

            Assert.True(inView.SetEquals(client.Entities.Values), $"seed {seed}");
            foreach (var entity in inView)
                Assert.True(float.IsFinite(entity.Position.X + entity.Facing + entity.Velocity.X + entity.Name.Length), $"seed {seed}");
            _ = (client.ServerTime, client.DashStatus, client.RequestAsync<Note>(new Note()));
            client.Move(client.Position, step);
            client.Dash(new(1, 0, 0));
        }
        var wasClosed = client.Status == ClientStatus.Closed;
        client.Dispose();
        Assert.Empty(inView);
        // Anything else would be a fault of the client's own, passed off as the server's.
        Assert.All(causes, cause => Assert.True(
            (cause is NinegridException ? cause.InnerException : cause) is null or InvalidDataException or InvalidProtocolBufferException,
            $"seed {seed}: {cause}"));
        return wasClosed;
    }

    private static (FrameType, byte[]) AnyFrame(FakeGame game, Random random)
    {
        double Number() => random.Next(12) == 0 ? Extremes[random.Next(Extremes.Length)] : random.Next(100);
        Row[] rows = [new Row(random.Next(1, 9), random.Next(100), random.Next(3) * 5, random.Next(Wolf, Bolt + 1))];
        var zone = new Gen.Zone { Name = "cave", MinX = -Number(), MaxX = Number(), MaxZ = Number() };
        var push = new Gen.Push { X = Number(), DurationMs = (uint)random.Next(300) };
        return random.Next(14) switch
        {
            0 => (FrameType.View, game.Table(rows)),
            1 => (FrameType.View, [.. game.Table(rows), (byte)rows[0].Id, .. Patch("Grey")]),
            2 => (FrameType.Snapshot, game.Table(rows)),
            3 => (FrameType.Track, game.TrackOf(rows)),
            4 => (FrameType.Leave, game.Table(rows)),
            5 => (FrameType.PrivateState, Patch("gold")),
            6 => (FrameType.Place, new Gen.Place { X = Number(), Zone = zone }.ToByteArray()),
            7 => (FrameType.Place, new Gen.Place { X = Number(), Facing = Number(), Push = push }.ToByteArray()),
            8 => (FrameType.Shift, new Gen.Shift { X = Number() }.ToByteArray()),
            9 => (FrameType.Dash, new Gen.Dash { Distance = Number(), DurationMs = Number(), CooldownMs = Number() }.ToByteArray()),
            10 => (FrameType.Ticketed, [(byte)random.Next(9), 0xe9, 7, .. NoteOf("reply")]),
            11 => (FrameType.Message, [0xc8, 1, 0x10, 1, 0x1a, 2, .. "hi"u8]),
            12 => (FrameType.Rebase, new Gen.Rebase { ShiftMs = 4 * Number(), EpochMs = Number() }.ToByteArray()),
            _ => (FrameType.Unreliable, [(byte)random.Next(9), 0xe9, 7, .. NoteOf("news")]),
        };
    }
}
