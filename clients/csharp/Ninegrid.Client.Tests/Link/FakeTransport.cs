using Google.Protobuf;
using Ninegrid.Protocol;
using Ninegrid.Transport;

namespace Ninegrid.Tests.Link;

/// <summary>A clock that moves only when told to, and connections whose other end is the test.</summary>
internal sealed class FakeTransport : ITransport
{
    private readonly List<FakeTimer> _timers = [];

    public double NowMs { get; private set; } = 1000;

    public List<FakeStream> Streams { get; } = [];

    public FakeStream Last => Streams[^1];

    /// <summary>A scheme that it cannot dial.</summary>
    public string? Lacks { get; set; }

    public int RunningTimers => _timers.Count;

    /// <summary>Runs the timers that fall due, each at its own time.</summary>
    public void Advance(double ms)
    {
        var endMs = NowMs + ms;
        while (EarliestBy(endMs) is { } timer)
        {
            NowMs = Math.Max(NowMs, timer.DueMs);
            _timers.Remove(timer);
            timer.Elapsed();
        }
        NowMs = endMs;
    }

    /// <summary>Moves the clock with no timer running, as for a program that was paused.</summary>
    public void Jump(double ms) => NowMs += ms;

    public ITransportTimer CreateTimer(Action elapsed) => new FakeTimer(this, elapsed);

    public ITransportConnection Connect(Uri url, BytesReceiver received, Action<string> closed)
    {
        if (url.Scheme == Lacks) throw new NotSupportedException();
        Streams.Add(new FakeStream(this, url, received, closed));
        return Last;
    }

    private FakeTimer? EarliestBy(double endMs)
    {
        FakeTimer? earliest = null;
        foreach (var timer in _timers)
        {
            if (timer.DueMs <= endMs && (earliest == null || timer.DueMs < earliest.DueMs)) earliest = timer;
        }
        return earliest;
    }

    private sealed class FakeTimer(FakeTransport transport, Action elapsed) : ITransportTimer
    {
        public Action Elapsed => elapsed;

        public double DueMs { get; private set; }

        public void Start(double delayMs)
        {
            Dispose();
            DueMs = transport.NowMs + delayMs;
            transport._timers.Add(this);
        }

        public void Dispose() => transport._timers.Remove(this);
    }
}

internal sealed record SentFrame(FrameType Type, byte[] Payload)
{
    public static List<SentFrame> AllIn(ReadOnlySpan<byte> bytes)
    {
        List<SentFrame> frames = [];
        while (!bytes.IsEmpty)
        {
            var frame = Frame.Cut(ref bytes);
            frames.Add(new SentFrame(frame.Type, frame.Payload.ToArray()));
        }
        return frames;
    }
}

internal sealed class FakeStream(
    FakeTransport transport, Uri url, BytesReceiver received, Action<string> closed) : ITransportConnection
{
    private readonly ByteWriter _sent = new(1 << 16);
    private readonly FrameWriter _writer = new();

    public string Url => url.OriginalString;

    public int BufferedBytes { get; set; }

    public bool IsDisposed { get; private set; }

    public FakeDatagrams? Datagrams { get; private set; }

    public void ReceiveBytes(ReadOnlySpan<byte> bytes) => received(bytes);

    public void Receive(FrameType type, IMessage message) => Receive(type, message.ToByteArray());

    public void Receive(FrameType type, ReadOnlySpan<byte> payload)
    {
        _writer.Clear();
        _writer.Write(type, payload);
        received(_writer.Written);
    }

    public void Cut() => closed("it was cut");

    /// <summary>The frames that the client has sent since the last call.</summary>
    public List<SentFrame> TakeSent()
    {
        transport.Advance(0);
        var frames = SentFrame.AllIn(_sent.Written);
        _sent.Clear();
        return frames;
    }

    public void Send(ReadOnlySpan<byte> bytes)
    {
        Assert.False(IsDisposed);
        _sent.Write(bytes);
    }

    public IDatagramSocket? OpenDatagrams(string host, int port, BytesReceiver received) =>
        Datagrams = new FakeDatagrams(received);

    public void Dispose() => IsDisposed = true;
}

internal sealed class FakeDatagrams(BytesReceiver received) : IDatagramSocket
{
    public List<byte[]> Sent { get; } = [];

    public bool IsDisposed { get; private set; }

    public void Receive(ReadOnlySpan<byte> datagram) => received(datagram);

    public void Send(ReadOnlySpan<byte> datagram) => Sent.Add(datagram.ToArray());

    public void Dispose() => IsDisposed = true;
}
