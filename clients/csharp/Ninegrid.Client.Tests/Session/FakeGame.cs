using System.Collections.Concurrent;
using Google.Protobuf;
using Ninegrid.Protocol;
using Ninegrid.Tests.Link;

namespace Ninegrid.Tests.Session;

/// <summary>An entity's row, in world units. One with a speed is on a course along x.</summary>
internal readonly record struct Row(
    int Id, double X, double Vx = 0, int Kind = FakeGame.Wolf, double AgeMs = 0, int Jumps = 0, int DurationMs = 1200);

/// <summary>A client on the fake transport. The test is both its server and its engine's main thread.</summary>
internal sealed class FakeGame : SynchronizationContext, IDisposable
{
    public const int OwnId = 7, Wolf = 1, Bolt = 2, MaxMessageBytes = 1000;
    private const double Precision = 0.125, EpochMs = 1_700_000_000_000;

    private readonly SynchronizationContext? _outer = Current;
    private readonly ConcurrentQueue<Action> _posted = new();
    private uint _places;

    public FakeGame(ConnectOptions? options = null, CancellationToken cancellation = default)
    {
        SetSynchronizationContext(this);
        options ??= new();
        options.Transport = Transport;
        Connecting = NinegridClient.ConnectAsync("tcp://127.0.0.1:9002", options, cancellation);
    }

    public FakeTransport Transport { get; } = new();

    public FakeStream Server => Transport.Last;

    /// <summary>The present node's server time, less the transport's.</summary>
    public double ShiftMs { get; private set; }

    public double ServerMs => Transport.NowMs + ShiftMs;

    public Task<NinegridClient> Connecting { get; }

    public NinegridClient Client => ResultOf(Connecting);

    /// <summary>What the client has raised, since <see cref="Listen"/>.</summary>
    public List<string> Heard { get; } = [];

    public static FakeGame Joined(ConnectOptions? options = null)
    {
        var game = new FakeGame(options);
        game.Welcome();
        game.Listen();
        return game;
    }

    public static T ResultOf<T>(Task<T> task)
    {
        Assert.True(task.IsCompleted);
        return task.GetAwaiter().GetResult();
    }

    public static NinegridException FailureOf<T>(Task<T> task) => Assert.Throws<NinegridException>(() => ResultOf(task));

    public static byte[] NoteOf(string text) => new Note { Text = text }.ToByteArray();

    public override void Post(SendOrPostCallback d, object? state) => _posted.Enqueue(() => d(state));

    public void RunPosted()
    {
        while (_posted.TryDequeue(out var work)) work();
    }

    /// <summary>The server's clock is the transport's.</summary>
    public void Welcome(uint id = OwnId, Action? beforeReady = null)
    {
        Server.Receive(FrameType.Welcome, new Gen.Welcome
        {
            Version = 1,
            Id = id,
            Precision = Precision,
            Tolerance = 0.5,
            SnapshotIntervalMs = 100,
            EpochMs = EpochMs,
            TimeMs = Transport.NowMs,
            MaxMessageBytes = MaxMessageBytes,
            TimeoutMs = 3_600_000,
            ResumeSecret = ByteString.CopyFromUtf8("secret"),
        });
        EnterZone("main");
        NameKinds();
        beforeReady?.Invoke();
        Server.Receive(FrameType.Ping, new Gen.Ping { Id = 1 });
        RunPosted();
    }

    public void NameKinds()
    {
        Server.Receive(FrameType.Kind, new Gen.Kind { Number = Wolf, Name = "wolf", NameField = 1 });
        Server.Receive(FrameType.Kind, new Gen.Kind { Number = Bolt, Name = "bolt", IsProjectile = true });
    }

    /// <summary>Offers a transfer, and pings the second connection. The first node is silent from here on.</summary>
    public void HandOver()
    {
        Server.Receive(FrameType.Transfer, LinkRig.TransferTo("tcp://127.0.0.1:9003"));
        Server.Receive(FrameType.Ping, new Gen.Ping { Id = 1 });
    }

    /// <summary>The second node's first write, up to its view.</summary>
    public void Rebase(double shiftMs)
    {
        var welcome = LinkRig.NewWelcome();
        (welcome.IsResumed, welcome.IsTransferred, welcome.Udp) = (true, true, null);
        (welcome.TimeoutMs, welcome.MaxMessageBytes) = (3_600_000, 2 * MaxMessageBytes);
        Server.Receive(FrameType.Welcome, welcome);
        ShiftMs += shiftMs;
        Server.Receive(FrameType.Rebase, new Gen.Rebase { ShiftMs = shiftMs, EpochMs = EpochMs - ShiftMs });
        NameKinds();
    }

    public void Listen()
    {
        Client.Entered += entity => Heard.Add($"enter {entity.Id}");
        Client.Left += entity => Heard.Add($"leave {entity.Id}");
        Client.StateChanged += entity => Heard.Add($"state {entity.Name}");
        Client.OwnStateChanged += () => Heard.Add("own state");
        Client.Placed += place => Heard.Add($"place {place.Position.X}");
        Client.Pushed += push => Heard.Add($"push {push.To.X}");
        Client.ZoneChanged += zone => Heard.Add($"zone {zone.Name}");
        Client.Disconnected += error => Heard.Add($"disconnect {error.Reason}");
        Client.Reconnected += isResumed => Heard.Add($"reconnect {isResumed}");
        Client.Closed += error => Heard.Add($"close {error.Reason}");
    }

    /// <summary>Lets time pass, polls, and gives what was raised.</summary>
    public string Frame(double ms = 16)
    {
        Transport.Advance(ms);
        Client.Poll();
        var heard = string.Join(", ", Heard);
        Heard.Clear();
        return heard;
    }

    public void EnterZone(string name) =>
        Place(new() { X = 50, Z = 50, IsTeleport = true, Zone = new() { Name = name, MaxX = 1000, MaxZ = 1000 } });

    public void Place(Gen.Place place)
    {
        place.Number = ++_places;
        Server.Receive(FrameType.Place, place);
    }

    public void View(params Row[] rows) => Server.Receive(FrameType.View, Table(rows));

    public void Name(int id, string name, params Row[] rows) =>
        Server.Receive(FrameType.View, [.. Table(rows), (byte)id, .. Patch(name)]);

    public void Leave(int id) => Server.Receive(FrameType.Leave, Table([new Row(id, 0)]));

    public void Track(params Row[] rows) => Server.Receive(FrameType.Track, TrackOf(rows));

    public void Message(string text) => Server.Receive(FrameType.Message, [.. Varint(Note.Id), .. NoteOf(text)]);

    public void Reply(long ticket, uint id, byte[] body) =>
        Server.Receive(FrameType.Ticketed, [.. Varint(ticket), .. Varint(id), .. body]);

    public static byte[] Patch(string name) => [1, 1, (byte)NoteOf(name).Length, .. NoteOf(name)];

    /// <summary>A track's lag is in the column that a view has for the kind.</summary>
    public byte[] TrackOf(Row[] rows, int lagMs = 52) =>
        [.. Varint((long)ServerMs), .. Table([.. rows.Select(row => row with { Kind = lagMs / 4 })])];

    /// <summary>Rows as of now, with 32 bits in each column.</summary>
    public byte[] Table(Row[] rows)
    {
        const int Columns = 12, Base = -1 << 28;
        var table = new ByteWriter();
        table.WriteVarint(rows.Length);
        if (rows.Length == 0) return table.Written.ToArray();
        table.WriteVarint(0);
        table.WriteVarint((1 << Columns) - 1);
        for (var column = 0; column < Columns; column++)
        {
            table.WriteSigned(Base);
            table.WriteVarint(32);
        }
        var lastId = 0;
        foreach (var (id, x, vx, kind, ageMs, jumps, durationMs) in rows)
        {
            double[] values =
                [id - lastId, (ServerMs - ageMs) / 4, vx == 0 ? 0 : durationMs / 4, x / Precision, 0, vx, 0, 0, 0, 0, jumps, kind];
            foreach (var value in values) table.Write(BitConverter.GetBytes((int)value - Base));
            lastId = id;
        }
        return table.Written.ToArray();
    }

    public void Dispose() => SetSynchronizationContext(_outer);

    private static byte[] Varint(long value)
    {
        var writer = new ByteWriter();
        writer.WriteVarint(value);
        return writer.Written.ToArray();
    }
}
