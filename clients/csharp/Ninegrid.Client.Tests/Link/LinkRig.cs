using Google.Protobuf;
using Ninegrid.Link;
using Ninegrid.Protocol;
using Ninegrid.Tests.Protocol;

namespace Ninegrid.Tests.Link;

/// <summary>A link on the fake transport, with the test as its server.</summary>
internal sealed class LinkRig
{
    private static readonly byte[] ClientKey = [.. Enumerable.Repeat((byte)1, 32)];
    private static readonly byte[] ServerKey = [.. Enumerable.Repeat((byte)2, 32)];

    private readonly DatagramSeal _seal = new(5, ServerKey, ClientKey);

    public LinkRig(Action<LinkOptions>? configure = null, Login? login = null, string url = "tcp://127.0.0.1:9002")
    {
        var options = new LinkOptions(Address.Parse(url), Clock);
        configure?.Invoke(options);
        Link = new ServerLink(options);
        Link.Start(login);
    }

    public FakeTransport Clock { get; } = new();

    public ServerLink Link { get; }

    public FakeStream Stream => Clock.Last;

    /// <summary>The last that <see cref="SentDatagrams"/> has opened.</summary>
    public List<SentFrame> LastDatagram { get; private set; } = [];

    public static Gen.Welcome NewWelcome() => new()
    {
        Version = 1,
        Id = 7,
        Precision = 0.03125,
        TimeMs = 50_000,
        TimeoutMs = 10_000,
        ResumeSecret = ByteString.CopyFromUtf8("secret"),
        Udp = new Gen.UdpOffer
        {
            Port = 9002,
            Session = 5,
            ClientKey = ByteString.CopyFrom(ClientKey),
            ServerKey = ByteString.CopyFrom(ServerKey),
        },
    };

    public static byte[] Message(byte id, int size = 0) =>
        Vectors.Written(writer => writer.WriteMessage(new MessageHead(FrameType.Message, 0, id), new byte[size]));

    public static byte[] Sequence(long next) => Vectors.Written(writer => writer.WriteSequence(next));

    public static byte[] Ping(uint id, double offsetMs, bool udp = false) => Vectors.Written(writer =>
        writer.WriteControl(
            FrameType.Ping,
            new Gen.Ping { Id = id, Link = new Gen.Measurements { ClockOffsetMs = offsetMs, Udp = udp } }));

    public static Gen.Transfer TransferTo(params string[] urls) =>
        new() { Urls = { urls }, Ticket = ByteString.CopyFromUtf8("ticket") };

    public void Welcome(Action<Gen.Welcome>? change = null)
    {
        var welcome = NewWelcome();
        change?.Invoke(welcome);
        Stream.Receive(FrameType.Welcome, welcome);
        Stream.Receive(FrameType.Ping, new Gen.Ping { Id = 1 });
    }

    public void Resume(uint received) => Welcome(welcome =>
        (welcome.IsResumed, welcome.Received, welcome.TimeMs) = (true, received, Link.ServerTimeMs));

    public LinkRig Join(Action<Gen.Welcome>? change = null)
    {
        Clock.Advance(0);
        Welcome(change);
        Assert.Equal(["Welcomed", "Ready False"], Poll());
        Link.MarkJoined();
        Stream.TakeSent();
        return this;
    }

    public void Refuse(Gen.Close.Types.Reason reason) =>
        Stream.Receive(FrameType.Close, new Gen.Close { Reason = reason });

    /// <summary>Moves the clock until the link makes its next try, and gives the Hello.</summary>
    public Gen.Hello NextTry(double withinMs = 200)
    {
        var count = Clock.Streams.Count;
        for (var ms = 0; ms < withinMs && Clock.Streams.Count == count; ms++) Clock.Advance(1);
        Assert.Equal(count + 1, Clock.Streams.Count);
        return Hello();
    }

    public Gen.Hello Hello() => Gen.Hello.Parser.ParseFrom(Assert.Single(Stream.TakeSent()).Payload);

    public List<string> Poll()
    {
        List<string> events = [];
        for (Link.Collect(); Link.TryTake(out var taken);)
        {
            events.Add(taken.Kind switch
            {
                LinkEventKind.Frame => $"{taken.Type} {taken.Payload[0]}",
                LinkEventKind.Ready => $"Ready {taken.IsResumed}",
                LinkEventKind.Closed or LinkEventKind.Interrupted => $"{taken.Kind} {taken.Error.Reason}",
                _ => $"{taken.Kind}",
            });
        }
        return events;
    }

    public string[] Sent(FakeStream? on = null) => Describe((on ?? Stream).TakeSent());

    public void ReceiveDatagram(params byte[][] frames) =>
        Stream.Datagrams!.Receive(_seal.Seal([.. frames.SelectMany(frame => frame)]));

    public string[] SentDatagrams()
    {
        Clock.Advance(0);
        List<SentFrame> sent = [];
        foreach (var datagram in Stream.Datagrams!.Sent)
        {
            Assert.True(_seal.TryOpen(datagram, out var frames));
            sent.AddRange(LastDatagram = SentFrame.AllIn(frames));
        }
        Stream.Datagrams.Sent.Clear();
        return Describe(sent);
    }

    private static string[] Describe(List<SentFrame> frames) =>
        [.. frames.Select(frame => frame.Type is FrameType.Message or FrameType.Sequence
            ? $"{frame.Type} {frame.Payload[0]}"
            : $"{frame.Type}")];
}
