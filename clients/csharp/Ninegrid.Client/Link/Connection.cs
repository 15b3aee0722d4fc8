using System;
using System.IO;
using System.Text;
using Google.Protobuf;
using Ninegrid.Protocol;
using Ninegrid.Transport;

namespace Ninegrid.Link
{
    /// <summary>Called under the link's lock. A throw for bad data closes the connection.</summary>
    internal interface IConnectionListener
    {
        /// <summary>The server's numbered frames so far, on any connection.</summary>
        long ReceivedCount { get; }

        /// <summary>The node that was given a ticket is ready, and has been told the count.</summary>
        void OnHandover();

        void OnWelcome(Connection from, Gen.Welcome welcome);

        /// <summary>Any frame but a welcome, a ping, a sequence or a close.</summary>
        void OnFrame(in Frame frame, long receivedCount);

        void OnAcknowledged(long sentCount);

        void OnClockOffset(double offsetMs);

        /// <summary>The first ping on the stream has come, which marks the end of joining or resuming.</summary>
        void OnReady();

        void OnFailed(Connection from, NinegridException error);
    }

    /// <summary>
    /// One connection to the server: its handshake, its pings and its side channel. Hold the link's lock.
    /// </summary>
    internal sealed class Connection : IDisposable
    {
        /// <summary>With this much unsent, the link is taken to be dead.</summary>
        public const int MaxUnsentBytes = 8 << 20;

        private readonly LinkContext _context;
        private readonly IConnectionListener _listener;
        private readonly bool _wantsUdp;
        private readonly bool _hasTicket;
        private readonly ITransportConnection _socket;
        private readonly FrameReader _reader = new();
        private readonly FrameWriter _writer = new();
        private readonly Gen.Pong _pong = new();
        private readonly Outbox _outbox;
        private readonly DelayLine _outbound;
        private readonly DelayLine _inbound;
        private readonly Alarm _welcomeDeadline;
        private readonly BytesReceiver _writeSocket;
        private FrameSequence _sequence = new(0);
        private SilenceWatch? _silence;
        private SideChannel? _side;

        /// <summary>Kept until the first ping, since a datagram could overtake a Rebase.</summary>
        private Gen.UdpOffer? _heldOffer;
        private Stage _stage;
        private uint _measuredPingId;

        public Connection(
            LinkContext context, Uri url, bool udp, Gen.Hello hello, double timeoutMs, IConnectionListener listener)
        {
            (_context, Url, _wantsUdp, _listener) = (context, url, udp, listener);
            _hasTicket = !hello.Ticket.IsEmpty;
            // The cause of closing waits in line too, so that it cannot overtake the server's Close.
            var readCause = Inbound(cause => ReadEnd(Encoding.UTF8.GetString(cause)));
            _socket = context.Transport.Connect(
                url, Inbound(ReadStream), cause => readCause(Encoding.UTF8.GetBytes(cause)));
            _writeSocket = _socket.Send;
            _inbound = new DelayLine(context);
            _outbound = new DelayLine(context);
            _outbox = new Outbox(context, WriteStream, frames => _side?.Send(frames));
            _welcomeDeadline = new Alarm(
                context, () => Fail(ErrorReason.Timeout, $"The server did not answer within {timeoutMs:0} ms."));
            _welcomeDeadline.Set(timeoutMs);
            _writer.WriteControl(FrameType.Hello, hello);
            WriteStream(_writer.Written);
            // It may have a password.
            _writer.Clear();
        }

        private enum Stage
        {
            Handshake,
            Welcomed,
            Ready,
            Closed,
        }

        public Uri Url { get; }

        public bool IsWelcomed => _stage is Stage.Welcomed or Stage.Ready;

        public bool IsUdpUp => _side is { IsUp: true };

        public Gen.Measurements? Measurements { get; set; }

        public void SendOnStream(ReadOnlySpan<byte> frames)
        {
            // One send may be of any size.
            if ((long)_outbox.HeldBytes + _outbound.HeldBytes + _socket.BufferedBytes > MaxUnsentBytes)
                Fail(
                    ErrorReason.Lost,
                    $"The connection was lost: over {MaxUnsentBytes >> 20} MiB was waiting to be sent.");
            else _outbox.Add(frames, isDatagram: false);
        }

        public void SendDatagram(ReadOnlySpan<byte> frames)
        {
            if (_outbox.HeldBytes < MaxUnsentBytes) _outbox.Add(frames, isDatagram: true);
        }

        /// <summary>Ends the session. That holds before the welcome too, which may be on its way.</summary>
        public void Leave()
        {
            if (_stage == Stage.Closed) return;
            _writer.Clear();
            _writer.Write(FrameType.Close, default);
            SendAtOnce(isDatagram: false);
            _outbound.ReleaseAll();
            Dispose();
        }

        /// <summary>Hangs up with no Close frame, so that the server keeps the player for a while.</summary>
        public void Dispose()
        {
            if (_stage == Stage.Closed) return;
            _stage = Stage.Closed;
            _welcomeDeadline.Dispose();
            _silence?.Dispose();
            _outbox.Dispose();
            _outbound.Dispose();
            _inbound.Dispose();
            _side?.Dispose();
            _socket.Dispose();
        }

        public void Fail(ErrorReason reason, string message) => Fail(new NinegridException(reason, message));

        private void Fail(NinegridException error)
        {
            if (_stage == Stage.Closed) return;
            if (error.Reason == ErrorReason.BadVersion || (error.Reason == ErrorReason.BadFrame && IsWelcomed)) Leave();
            else Dispose();
            _listener.OnFailed(this, error);
        }

        /// <summary>
        /// Makes a transport's callback: it takes the lock, waits out any added lag, and lets no throw out.
        /// </summary>
        private BytesReceiver Inbound(BytesReceiver read)
        {
            BytesReceiver readOrFail = bytes =>
            {
                try
                {
                    read(bytes);
                }
                catch (Exception error) when (error is InvalidDataException or InvalidProtocolBufferException)
                {
                    var why = _stage == Stage.Handshake ? Handshake.NotCompact : error.Message.TrimEnd('.');
                    Fail(new NinegridException(ErrorReason.BadFrame, $"A frame could not be read: {why}.", error));
                }
            };
            return bytes =>
            {
                lock (_context.Gate)
                {
                    if (_stage != Stage.Closed) _inbound.Pass(bytes, readOrFail);
                }
            };
        }

        private void ReadEnd(string cause)
        {
            if (_stage == Stage.Handshake) Fail(ErrorReason.Unreachable, $"Could not connect: {cause}.");
            else Fail(ErrorReason.Lost, $"The connection was lost: {cause}.");
        }

        private void ReadStream(ReadOnlySpan<byte> bytes)
        {
            _context.BytesReceived += bytes.Length;
            _silence?.Hear();
            _reader.Push(bytes);
            while (_stage != Stage.Closed && _reader.TryRead(out var frame))
            {
                if (frame.Type == FrameType.Close) ReadClose(frame);
                else if (_stage == Stage.Handshake) ReadHandshake(frame);
                else if (frame.Type == FrameType.Ping) AnswerPing(frame, isDatagram: false);
                else if (_sequence.TakeFromStream(frame)) _listener.OnFrame(frame, _sequence.ReceivedCount);
            }
        }

        private void ReadDatagram(ReadOnlySpan<byte> datagram)
        {
            if (!_side!.TryOpen(datagram, out var frames)) return;
            _context.BytesReceived += datagram.Length;
            _sequence.BeginDatagram();
            while (_stage != Stage.Closed && !frames.IsEmpty)
            {
                var frame = Frame.Cut(ref frames);
                if (frame.Type == FrameType.Ping) AnswerPing(frame, isDatagram: true);
                else if (_sequence.TakeFromDatagram(frame)) _listener.OnFrame(frame, _sequence.ReceivedCount);
            }
            if (_stage == Stage.Closed || !_sequence.EndDatagram()) return;
            _writer.Clear();
            _writer.WriteSequence(_sequence.ReceivedCount + 1);
            SendAtOnce(isDatagram: false);
        }

        private void ReadClose(in Frame frame)
        {
            // A server's Close has a reason. The classic protocol's first frame may look like one without.
            if (_stage == Stage.Handshake && frame.Payload.IsEmpty)
                throw new InvalidDataException(Handshake.NotCompact);
            Fail(Gen.Close.Parser.ParseFrom(frame.Payload).ToException());
        }

        private void ReadHandshake(in Frame frame)
        {
            if (!_hasTicket || frame.Type != FrameType.Ping)
            {
                ReadWelcome(frame);
                return;
            }
            SendPong(Gen.Ping.Parser.ParseFrom(frame.Payload), _listener.ReceivedCount, isDatagram: false);
            _listener.OnHandover();
        }

        private void ReadWelcome(in Frame frame)
        {
            var version = Handshake.VersionOf(frame);
            if (version != Handshake.Version)
            {
                Fail(
                    ErrorReason.BadVersion,
                    $"The server speaks version {version} of the compact protocol, "
                        + $"and this client version {Handshake.Version}.");
                return;
            }
            var welcome = Handshake.ReadWelcome(frame);
            _stage = Stage.Welcomed;
            if (welcome.IsResumed) _sequence = new FrameSequence(_listener.ReceivedCount);
            _welcomeDeadline.Cancel();
            _silence = new SilenceWatch(_context, welcome.TimeoutMs, canResume: !welcome.ResumeSecret.IsEmpty, () =>
                Fail(ErrorReason.Lost, $"The server has been silent for {welcome.TimeoutMs} ms."));
            _listener.OnWelcome(this, welcome);
            if (welcome.IsTransferred) _heldOffer = welcome.Udp;
            else OpenSideChannel(welcome.Udp);
        }

        private void OpenSideChannel(Gen.UdpOffer? offer)
        {
            if (!IsWelcomed || !_wantsUdp || offer == null) return;
            if (_socket.OpenDatagrams(offer.Host, (int)offer.Port, Inbound(ReadDatagram)) is { } datagrams)
                _side = new SideChannel(_context, offer, datagrams, _outbound);
        }

        private void AnswerPing(in Frame frame, bool isDatagram)
        {
            var ping = Gen.Ping.Parser.ParseFrom(frame.Payload);
            SendPong(ping, _sequence.ReceivedCount, isDatagram);
            _listener.OnAcknowledged(ping.Received);
            // A ping that was overtaken by one on the other channel has older figures.
            if (ping.Link is { } link && ping.Id > _measuredPingId)
            {
                if (!double.IsFinite(link.ClockOffsetMs))
                    throw new InvalidDataException("its clock offset is not finite");
                _measuredPingId = ping.Id;
                Measurements = link;
                _listener.OnClockOffset(link.ClockOffsetMs);
            }
            if (isDatagram || _stage == Stage.Closed) return;
            // Datagrams may be reordered, so only a ping on the stream says whether UDP is up.
            _side?.SetUp(ping.Link?.Udp ?? false);
            if (_stage == Stage.Ready) return;
            _stage = Stage.Ready;
            OpenSideChannel(_heldOffer);
            _listener.OnReady();
        }

        private void SendPong(Gen.Ping ping, long receivedCount, bool isDatagram)
        {
            _pong.Id = ping.Id;
            _pong.ClockMs = _context.NowMs;
            _pong.Received = (uint)receivedCount;
            _pong.Datagrams = _side?.AcceptedCount ?? 0;
            _writer.Clear();
            _writer.WriteControl(FrameType.Pong, _pong);
            SendAtOnce(isDatagram);
        }

        private void SendAtOnce(bool isDatagram)
        {
            _outbox.Add(_writer.Written, isDatagram);
            _outbox.Flush();
        }

        private void WriteStream(ReadOnlySpan<byte> frames)
        {
            _context.BytesSent += frames.Length;
            _outbound.Pass(frames, _writeSocket);
        }
    }
}
