using System;
using Ninegrid.Link;
using Ninegrid.Motion;

namespace Ninegrid.Session
{
    /// <summary>Passes what the link has queued to one session after another, and ends the last.</summary>
    internal sealed class Dispatcher
    {
        private readonly Parts _parts;
        private readonly FollowRule _firstFollow;
        private ClientSession? _session;
        private ZoneInfo? _lastZone;
        private bool _isReady;

        /// <summary>The game's handlers may be running, so no other event may be raised.</summary>
        private bool _isRaising;

        public Dispatcher(Parts parts, FollowRule follow) => (_parts, _firstFollow) = (parts, follow);

        /// <summary>There is one from <see cref="HasJoined"/> on.</summary>
        public ClientSession Session => _session!;

        /// <summary>The previous session's, until a new one has been told its own.</summary>
        public ZoneInfo Zone => Session.Zone ?? _lastZone!;

        public bool HasJoined => _isReady && Session.HasEntered;

        /// <summary>Why the client has closed, or is about to once a handler has returned.</summary>
        public NinegridException? ClosedBy { get; private set; }

        /// <summary>The last event has been raised.</summary>
        public bool HasEnded { get; private set; }

        public void Poll()
        {
            if (!TryBeginRaising()) return;
            _parts.Clock.IsBetweenPolls = false;
            try
            {
                if (ClosedBy is null) Drain();
            }
            catch (Exception cause)
            {
                // Handlers' exceptions never get here, so the server's bytes are to blame.
                Close(cause as NinegridException ?? new NinegridException(
                    ErrorReason.BadFrame, $"A frame could not be read: {cause.Message.TrimEnd('.')}.", cause));
            }
            EndRaising();
            _parts.Clock.NoteChange();
            _parts.Clock.IsBetweenPolls = true;
        }

        /// <summary>
        /// Tells the server at once. From a handler, the frame's other events come first, so that they pair up.
        /// </summary>
        public void Close(NinegridException error)
        {
            if (ClosedBy is not null) return;
            ClosedBy = error;
            _parts.Link.Close(error);
            if (TryBeginRaising()) EndRaising();
        }

        /// <summary>Tells a new handler what it would have heard had it been there.</summary>
        public void Replay<T>(Action<T> handler, T[] values)
        {
            var isOutermost = TryBeginRaising();
            foreach (var value in values) _parts.Listeners.Call(handler, value);
            if (isOutermost) EndRaising();
        }

        /// <summary>What handlers have thrown and nobody has taken, unless one is still running.</summary>
        public Exception? TakeUnhandled() => _isRaising ? null : _parts.Listeners.TakeUnhandled();

        private bool TryBeginRaising() => !_isRaising && (_isRaising = true);

        private void EndRaising()
        {
            if (ClosedBy is { } error && !HasEnded)
            {
                _parts.Listeners.ReleaseKept();
                _session?.End(error);
                _parts.Listeners.DropKept();
                HasEnded = true;
                _parts.Listeners.Raise(_parts.Listeners.Closed, error);
            }
            _isRaising = false;
        }

        private void Drain()
        {
            var link = _parts.Link;
            // Taken first, so that all which arrived before this time has been applied by then.
            var nowMs = link.NowMs;
            link.Collect();
            _parts.Listeners.ReleaseKept();
            while (ClosedBy is null && link.TryTake(out var next))
            {
                _parts.Clock.MoveTo(next.ArrivedAtMs, link.ClockOffsetMs);
                // Once a new session has begun, the old one must send nothing.
                if (next.Kind != LinkEventKind.Welcomed) _session?.CatchUp();
                if (ClosedBy is null) Apply(next);
            }
            if (ClosedBy is not null) return;
            _parts.Clock.MoveTo(nowMs, link.ClockOffsetMs);
            _session?.CatchUp();
            _parts.Listeners.ReleaseKept();
            if (ClosedBy is null) _session?.EndPoll();
        }

        private void Apply(in LinkEvent next)
        {
            var listeners = _parts.Listeners;
            switch (next.Kind)
            {
                case LinkEventKind.Frame:
                    Session.Read(next);
                    break;
                case LinkEventKind.Welcomed:
                    Begin(next.Welcome);
                    break;
                case LinkEventKind.Ready:
                    Session.NoteReady();
                    if (_isReady) listeners.Raise(listeners.Reconnected, next.IsResumed);
                    _isReady = true;
                    break;
                case LinkEventKind.ClockAdjusted:
                    _session?.AdjustToClock();
                    break;
                case LinkEventKind.Interrupted:
                    listeners.Raise(listeners.Disconnected, next.Error);
                    break;
                case LinkEventKind.Closed:
                    ClosedBy = next.Error;
                    break;
            }
        }

        /// <summary>
        /// The new session comes first, so that a request which fails with the old one can be sent again.
        /// </summary>
        private void Begin(Gen.Welcome welcome)
        {
            var old = _session;
            _lastZone = old?.Zone ?? _lastZone;
            _session = new ClientSession(welcome, _parts, old?.Follow ?? _firstFollow);
            old?.End(new NinegridException(ErrorReason.Lost, "The session could not be resumed."));
        }
    }
}
