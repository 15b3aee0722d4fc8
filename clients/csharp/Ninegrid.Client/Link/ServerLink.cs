using System;
using System.Diagnostics.CodeAnalysis;
using System.IO;
using System.Threading.Tasks;
using Google.Protobuf;
using Ninegrid.Protocol;
using Ninegrid.Transport;

namespace Ninegrid.Link
{
    /// <summary>
    /// The client's link to the server. It replaces a connection that is lost, and resumes the session if it can,
    /// with no help from the game's thread. The public members are that thread's, and see the link as of the events
    /// taken.
    /// </summary>
    [SuppressMessage("Design", "CA1001", Justification = "Close disposes, with a reason.")]
    internal sealed partial class ServerLink : IConnectionListener
    {
        public const int ResumeBytes = 256 << 10;

        /// <summary>A smaller change to the clock's offset is not worth redrawing or resending for.</summary>
        private const double NotableOffsetMs = 20;

        private readonly LinkOptions _options;
        private readonly LinkContext _context;
        private readonly EventQueue _queue = new();
        private readonly WallsCache _walls = new();
        private readonly TimeBase _timeBase = new();
        private readonly Routes _routes;
        private readonly Gen.Hello _greeting;
        private readonly Alarm _retry;
        private TaskCompletionSource<bool>? _queued;
        private TokenRequest? _tokenRequest;
        private Connection? _connection;
        private Outage? _outage;
        private ResendBuffer _sent = new(0);
        private ByteString _secret = ByteString.Empty;
        private AccountInfo? _account;
        private long _receivedCount;
        private uint _maxMessageBytes;

        /// <summary>While this is above 0, the game's thread is still in a session that has ended.</summary>
        private int _untakenWelcomes;

        /// <summary>What the game is told at the first ping. A transfer is no news to it.</summary>
        private LinkEntry? _ready;
        private bool _needsAccount;
        private bool _hasJoined;
        private bool _isDev;
        private bool _isClosed;

        public ServerLink(LinkOptions options)
        {
            _options = options;
            _context = new LinkContext(options.Transport);
            _routes = new Routes(options.Url);
            _retry = new Alarm(_context, Try);
            _greeting = new Gen.Hello
            {
                Version = Handshake.Version,
                LoadsZones = options.LoadsZones,
                IsResumable = options.ReconnectMs > 0,
                FollowsTransfers = true,
                Client = Guid.NewGuid().ToString("N"),
            };
            if (options.Params == null) return;
            foreach (var (name, value) in options.Params) _greeting.Params.Add(name, value);
        }

        public ClientStatus Status { get; private set; }

        public double NowMs => _context.NowMs;

        /// <summary>The transport's clock plus this is server time, on the node where the session began.</summary>
        public double ClockOffsetMs { get; private set; }

        public double ServerTimeMs => NowMs + ClockOffsetMs;

        public AccountInfo? Account
        {
            get { lock (_context.Gate) return _account; }
        }

        public uint MaxMessageBytes
        {
            get { lock (_context.Gate) return _maxMessageBytes; }
        }

        public bool IsUdpUp
        {
            get { lock (_context.Gate) return _connection is { IsUdpUp: true }; }
        }

        /// <summary>Added to the round trip, half in each direction.</summary>
        public double AddedLagMs
        {
            get { lock (_context.Gate) return _context.AddedLagMs; }
            set { lock (_context.Gate) _context.AddedLagMs = value; }
        }

        public LinkStats Stats
        {
            get
            {
                lock (_context.Gate)
                {
                    var link = _connection?.Measurements;
                    return new LinkStats(
                        link?.RoundTripMs ?? 0,
                        link?.JitterMs ?? 0,
                        link?.Loss ?? 0,
                        IsUdpUp,
                        _context.BytesSent,
                        _context.BytesReceived);
                }
            }
        }

        long IConnectionListener.ReceivedCount => _receivedCount;

        /// <summary>
        /// Makes the first try. The login is for that one alone, and later ones use the account's token.
        /// </summary>
        public void Start(Login? login)
        {
            if (login != null && (_options.Token != null || _options.TokenProvider != null))
                throw new ArgumentException("Give a token or a login, not both.", nameof(login));
            if (login is { HasPassword: true }) CheckPrivate();
            lock (_context.Gate)
            {
                _needsAccount = login != null;
                if (login == null) Try();
                else Connect(null, login, orNothing: false);
            }
        }

        public void CheckPrivate()
        {
            lock (_context.Gate)
            {
                if (_routes.IsPrivate && (_crossing == null || Address.IsPrivate(_crossing.Url))) return;
            }
            throw new NinegridException(
                ErrorReason.Insecure, "A password is sent only over wss:// or tls://, or to localhost.");
        }

        /// <summary>Until this, a refusal closes the link, since there is still a caller to tell.</summary>
        public void MarkJoined()
        {
            lock (_context.Gate) _hasJoined = true;
        }

        /// <summary>Completes when there is an event to collect or take.</summary>
        public Task WhenQueued()
        {
            lock (_context.Gate)
            {
                if (!_queue.IsEmpty) return Task.CompletedTask;
                _queued ??= new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
                return _queued.Task;
            }
        }

        /// <summary>
        /// Lets <see cref="TryTake"/> have the events so far. Later ones wait, so that a poll always ends.
        /// </summary>
        public void Collect()
        {
            lock (_context.Gate) _queue.Collect();
        }

        public bool TryTake(out LinkEvent taken)
        {
            while (_queue.TryTake(out taken))
            {
                if (taken.Kind == LinkEventKind.Frame || Note(taken)) return true;
            }
            return false;
        }

        /// <summary>
        /// On the stream. While there is no connection, the numbered frames wait in the resend buffer.
        /// </summary>
        public void Send(ReadOnlySpan<byte> frames)
        {
            lock (_context.Gate)
            {
                if (_isClosed || _untakenWelcomes > 0) return;
                SendOnStream(_timeBase.ToNode(frames));
                _timeBase.Wipe();
                NoteMove(frames, isInDoubt: false);
            }
        }

        /// <summary>
        /// Returns whether the frames may be lost, because they went by UDP or there is no connection.
        /// </summary>
        public bool SendUnreliably(ReadOnlySpan<byte> frames)
        {
            lock (_context.Gate)
            {
                if (_untakenWelcomes > 0) return true;
                NoteMove(frames, isInDoubt: _connection is not { IsWelcomed: true, IsUdpUp: false });
                if (_connection is not { IsWelcomed: true }) return true;
                frames = _timeBase.ToNode(frames);
                var isDatagram = _connection.IsUdpUp && frames.Length <= DatagramSeal.MaxFramesBytes;
                if (isDatagram) _connection.SendDatagram(frames);
                else SendOnStream(frames);
                _timeBase.Wipe();
                return isDatagram;
            }
        }

        /// <summary>Leaves the world. The last event has this error, unless the link had already closed.</summary>
        public void Close(NinegridException error)
        {
            Status = ClientStatus.Closed;
            lock (_context.Gate) End(error);
        }

        /// <summary>
        /// After <see cref="Close"/>, waits for its frame to be written, in case the program is about to exit.
        /// </summary>
        public void WaitUntilSent(double limitMs) =>
            (_options.Transport as SocketTransport)?.WaitForWrites(TimeSpan.FromMilliseconds(limitMs));

        void IConnectionListener.OnWelcome(Connection from, Gen.Welcome welcome)
        {
            if (from == _crossing)
            {
                if (!welcome.IsResumed) throw new InvalidDataException("a ticket began a new session");
                FinishCrossing(from);
            }
            else
            {
                if (welcome.IsResumed && _secret.IsEmpty) throw new InvalidDataException("it resumes no session");
                _ready = new LinkEntry { Kind = LinkEventKind.Ready, IsResumed = welcome.IsResumed };
            }
            _secret = welcome.ResumeSecret;
            _isDev = welcome.IsDev;
            _maxMessageBytes = welcome.MaxMessageBytes;
            // This is off by the one-way delay, until a ping brings a measured offset.
            var offsetMs = welcome.TimeMs - NowMs;
            if (welcome.IsResumed) Resume(welcome, offsetMs);
            else Begin(welcome, offsetMs);
        }

        void IConnectionListener.OnFrame(in Frame frame, long receivedCount)
        {
            _receivedCount = receivedCount;
            var entry = new LinkEntry { Kind = LinkEventKind.Frame, Type = frame.Type, Number = receivedCount };
            switch (frame.Type)
            {
                case FrameType.Walls:
                    _walls.Receive(frame.Payload);
                    return;
                case FrameType.Place:
                    entry.Detail = _walls.Use(Gen.Place.Parser.ParseFrom(frame.Payload));
                    break;
                case FrameType.Ticketed:
                    ReadAccount(frame);
                    break;
                case FrameType.Transfer:
                    StartCrossing(Gen.Transfer.Parser.ParseFrom(frame.Payload));
                    return;
                case FrameType.Rebase:
                    Rebase(Gen.Rebase.Parser.ParseFrom(frame.Payload));
                    break;
            }
            EnqueueWithinLimit(entry, frame.Payload);
        }

        void IConnectionListener.OnAcknowledged(long sentCount) => _sent.Acknowledge(sentCount);

        void IConnectionListener.OnClockOffset(double offsetMs) =>
            EnqueueWithinLimit(ClockAdjusted(offsetMs), default);

        void IConnectionListener.OnReady()
        {
            _outage = null;
            if (_ready is { } ready) Enqueue(ready);
            _ready = null;
        }

        void IConnectionListener.OnFailed(Connection from, NinegridException error)
        {
            if (from == _crossing) Stay();
            // The old node may hang up just before the new one's welcome comes.
            else if (_isAwaited && error.Reason == ErrorReason.Lost) _loss = error;
            else Recover(error);
        }

        /// <summary>Brings the game's side up to an event, and returns whether the session need hear of it.</summary>
        private bool Note(in LinkEvent taken)
        {
            switch (taken.Kind)
            {
                case LinkEventKind.Welcomed:
                    ClockOffsetMs = taken.ClockOffsetMs;
                    lock (_context.Gate) _untakenWelcomes--;
                    break;
                case LinkEventKind.ClockAdjusted:
                    var changeMs = Math.Abs(taken.ClockOffsetMs - ClockOffsetMs);
                    ClockOffsetMs = taken.ClockOffsetMs;
                    return changeMs > NotableOffsetMs;
                case LinkEventKind.Ready when Status != ClientStatus.Closed:
                    Status = ClientStatus.Connected;
                    break;
                case LinkEventKind.Interrupted when Status != ClientStatus.Closed:
                    Status = ClientStatus.Reconnecting;
                    break;
                case LinkEventKind.Closed:
                    Status = ClientStatus.Closed;
                    break;
            }
            return true;
        }

        private void Try()
        {
            if (_account?.Token != null || _options.TokenProvider == null)
            {
                Connect(_account?.Token ?? _options.Token, null, orNothing: false);
                return;
            }
            var timeoutMs = Math.Min(_options.TimeoutMs, _outage?.TimeoutMs ?? _options.TimeoutMs);
            _tokenRequest = new TokenRequest(_context, _options, timeoutMs, (token, error) =>
            {
                // Resuming needs no token.
                if (error == null || !_secret.IsEmpty) Connect(token, null, orNothing: error != null);
                else Recover(error);
            });
        }

        private void Connect(string? token, Login? login, bool orNothing)
        {
            var hello = _greeting.Clone();
            hello.Token = token ?? "";
            hello.Login = login?.Message;
            _walls.ListIn(hello);
            if (!_secret.IsEmpty)
            {
                hello.Resume = new Gen.Resume
                {
                    Secret = _secret,
                    Received = (uint)_receivedCount,
                    Dropped = (uint)_sent.DroppedCount,
                    OrNothing = orNothing,
                };
            }
            try
            {
                var timeoutMs = _outage?.TimeoutMs ?? _options.TimeoutMs;
                _connection = new Connection(_context, _routes.Next(), _options.Udp, hello, timeoutMs, this);
            }
            catch (Exception cause)
            {
                // The transport may be the game's own, and a throw on a timer's thread would end the process.
                Recover(new NinegridException(ErrorReason.Unreachable, $"Could not connect: {cause.Message}", cause));
            }
        }

        private void Begin(Gen.Welcome welcome, double offsetMs)
        {
            _account = welcome.Account == null ? null : new AccountInfo(welcome.Account);
            // An older server skips the login, and would let the player believe that it is being saved.
            if (_needsAccount && _account?.Token == null)
            {
                End(new NinegridException(ErrorReason.BadLogin, "This server has no logins of its own."));
                return;
            }
            _receivedCount = 0;
            _sent = new ResendBuffer(ResumeBytes);
            _timeBase.Reset();
            _moveInDoubt.Clear();
            _routes.NoteNewSession(_connection!.Url);
            _untakenWelcomes++;
            Enqueue(new LinkEntry { Kind = LinkEventKind.Welcomed, Detail = welcome, ClockOffsetMs = offsetMs });
        }

        private void Resume(Gen.Welcome welcome, double offsetMs)
        {
            if (!welcome.IsTransferred) Enqueue(ClockAdjusted(offsetMs));
            // The buffer may have overflowed since the Hello. The next one will say so, and get a new session.
            if (!_sent.TryGetAfter(welcome.Received, out var missed))
                _connection!.Fail(ErrorReason.Lost, "Too much was sent during the outage.");
            else if (!missed.IsEmpty) _connection!.SendOnStream(missed);
            if (welcome.IsTransferred && _moveInDoubt.Length > 0) Send(_moveInDoubt.Written);
        }

        private LinkEntry ClockAdjusted(double nodeOffsetMs) =>
            new() { Kind = LinkEventKind.ClockAdjusted, ClockOffsetMs = nodeOffsetMs - _timeBase.ShiftMs };

        private void SendOnStream(ReadOnlySpan<byte> frames)
        {
            _sent.Add(frames);
            if (_connection is { IsWelcomed: true }) _connection.SendOnStream(frames);
        }

        /// <summary>
        /// A new password voids the old token, and the link may need the new one before the game polls.
        /// </summary>
        private void ReadAccount(in Frame frame)
        {
            var reader = new ByteReader(frame.Payload);
            if (MessageHead.Read(frame.Type, ref reader).Id == MessageIds.Account)
                _account = new AccountInfo(Gen.Account.Parser.ParseFrom(reader.Rest));
        }

        private void Recover(NinegridException error)
        {
            _connection = null;
            TakeCrossing()?.Dispose();
            var isFirst = _outage == null;
            if (isFirst) _routes.NoteOutage();
            _outage ??= new Outage(_options, _isDev, NowMs);
            var mayRetry = _hasJoined || !isFirst || error.Reason == ErrorReason.Lost;
            if (!mayRetry || _outage.WaitAfter(error.Reason, NowMs) is not { } waitMs)
            {
                End(error);
                return;
            }
            _retry.Set(waitMs);
            if (isFirst) Enqueue(new LinkEntry { Kind = LinkEventKind.Interrupted, Detail = error });
        }

        private void End(NinegridException error)
        {
            if (_isClosed) return;
            _isClosed = true;
            _retry.Dispose();
            _tokenRequest?.Dispose();
            TakeCrossing()?.Leave();
            _connection?.Leave();
            _connection = null;
            Enqueue(new LinkEntry { Kind = LinkEventKind.Closed, Detail = error });
        }

        private void EnqueueWithinLimit(LinkEntry entry, ReadOnlySpan<byte> payload)
        {
            const int LimitMiB = EventQueue.LimitBytes >> 20;
            if (!_queue.IsOverLimit) Enqueue(entry, payload);
            else End(new NinegridException(ErrorReason.SlowReader, $"Over {LimitMiB} MiB was waiting for Poll."));
        }

        private void Enqueue(LinkEntry entry, ReadOnlySpan<byte> payload = default)
        {
            entry.ArrivedAtMs = NowMs;
            _queue.Add(entry, payload);
            _queued?.SetResult(true);
            _queued = null;
        }
    }
}
