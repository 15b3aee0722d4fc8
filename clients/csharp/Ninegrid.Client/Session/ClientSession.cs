using System;
using System.IO;
using System.Numerics;
using Google.Protobuf;
using Ninegrid.Link;
using Ninegrid.Motion;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>One login, from its welcome on. It passes each frame to the view, the player or the messages.</summary>
    internal sealed class ClientSession
    {
        private readonly Parts _parts;
        private readonly Canvas _canvas;
        private readonly View _view;
        private readonly FrameWriter _writer = new();

        /// <summary>The number of the Place whose zone is being loaded.</summary>
        private uint? _loadingPlace;

        /// <summary>The next private state frame is a new node's first, and so is the whole of it.</summary>
        private bool _isPrivateStateStale;

        public ClientSession(Gen.Welcome welcome, Parts parts, FollowRule follow)
        {
            _parts = parts;
            Id = (int)welcome.Id;
            EpochMs = Player.Finite(welcome.EpochMs);
            var asServerAssumes = new FollowRule(Following.Spline, follow.Kinds, follow.Within);
            var units = new MotionUnits(welcome.Precision);
            _canvas = new Canvas(parts.Clock, units, welcome.SnapshotIntervalMs, asServerAssumes);
            _view = new View(Id, parts, _canvas);
            Player = new Player(welcome, parts);
            Messages = new Messages(parts, Player, _canvas, Roster);
            SetFollowing(follow.Mode);
        }

        public int Id { get; }

        /// <summary>The Unix time at which the session's server time was 0.</summary>
        public double EpochMs { get; private set; }

        public Player Player { get; }

        public Messages Messages { get; }

        public Roster Roster => _view.Roster;

        public FollowRule Follow => _canvas.Follow;

        /// <summary>Null until the first Place.</summary>
        public ZoneInfo? Zone { get; private set; }

        /// <summary>The map on which the player may move, which it may not while a zone loads.</summary>
        public Area? Map => _loadingPlace is null ? Zone?.Bounds : null;

        /// <summary>The server has let the player into a zone.</summary>
        public bool HasEntered { get; private set; }

        public void SetFollowing(Following mode)
        {
            if (mode == Follow.Mode) return;
            _view.SetFollow(new FollowRule(mode, Follow.Kinds, Follow.Within));
            // All of a game's clients draw alike, so if this one interpolates, others need more of its moves.
            Player.Mover.ConfirmsCourses = mode == Following.Interpolate;
            var follow = new Gen.Follow { Mode = (uint)mode, Kinds = { Follow.Kinds }, Within = Follow.Within };
            Send(FrameType.Follow, follow);
        }

        /// <summary>Does what has fallen due by the clock's time.</summary>
        public void CatchUp()
        {
            _canvas.Timeline.Advance(_parts.Link.Stats.RoundTripMs);
            _canvas.Eye = Player.Pose.Position;
            Player.Update();
            _view.Schedule.RunDue();
            Messages.Requests.Expire(_parts.Clock.NowMs);
        }

        /// <summary>Comes last in each poll.</summary>
        public void EndPoll()
        {
            if (_parts.Loader is null)
            {
                // Only now, since the old zone's leaves follow a change of zone.
                _view.IsLive = HasEntered;
            }
            else if (_loadingPlace is { } place && _parts.Loader.TryLoad(Zone!))
            {
                _loadingPlace = null;
                Send(FrameType.Loaded, new Gen.Loaded { Place = place });
            }
            _canvas.Screen.NotePoll();
        }

        /// <summary>A type that this version does not know is skipped.</summary>
        public void Read(in LinkEvent frame)
        {
            var payload = frame.Payload;
            switch (frame.Type)
            {
                case FrameType.Snapshot: _view.ReadSnapshot(payload); break;
                case FrameType.Track: _view.ReadTrack(payload); break;
                case FrameType.View: _view.ReadView(payload, frame.Number); break;
                case FrameType.Leave: _view.ReadLeave(payload); break;
                case FrameType.Kind: _view.TakeKind(Gen.Kind.Parser.ParseFrom(payload)); break;
                case FrameType.Place: Place(Gen.Place.Parser.ParseFrom(payload), frame.Walls); break;
                case FrameType.Shift: Player.Shift(Gen.Shift.Parser.ParseFrom(payload)); break;
                case FrameType.Dash: Player.Grant(Gen.Dash.Parser.ParseFrom(payload)); break;
                case FrameType.Loaded: Enter(); break;
                case FrameType.Rebase: Rebase(Gen.Rebase.Parser.ParseFrom(payload)); break;
                case FrameType.PrivateState when _isPrivateStateStale: ReplacePrivateState(payload.ToArray()); break;
                case FrameType.PrivateState or FrameType.Message or FrameType.Ticketed or FrameType.Unreliable:
                    if (_view.DelaysEvents) TellLater(frame.Type, payload.ToArray());
                    else Tell(frame.Type, payload);
                    break;
            }
        }

        /// <summary>All that comes with a welcome has come.</summary>
        public void NoteReady()
        {
            if (Zone is null) throw new InvalidDataException("the welcome came with no place");
            if (_parts.Loader is null) Enter();
        }

        /// <summary>Redoes the work that used the old offset to server time.</summary>
        public void AdjustToClock()
        {
            _view.Retime();
            Player.Mover.Refresh();
        }

        public void End(NinegridException error)
        {
            try
            {
                // Messages that wait for the timeline have arrived, and must not be lost.
                _view.Schedule.RunAll();
            }
            catch (Exception fault) when (fault is InvalidDataException or InvalidProtocolBufferException)
            {
                _parts.Listeners.Report(fault);
            }
            Messages.Requests.FailAll(error);
            Roster.HideAll();
        }

        private void Enter() => HasEntered = _view.IsLive = true;

        private void Rebase(Gen.Rebase rebase)
        {
            _view.Rebase((long)rebase.ShiftMs);
            EpochMs = Player.Finite(rebase.EpochMs) + _view.ShiftMs;
            _isPrivateStateStale = true;
        }

        private void ReplacePrivateState(byte[] patch)
        {
            _isPrivateStateStale = false;
            if (_view.DelaysEvents) _view.Delay(() => Roster.ReplacePrivateState(patch));
            else Roster.ReplacePrivateState(patch);
        }

        private void Tell(FrameType type, ReadOnlySpan<byte> payload)
        {
            if (type == FrameType.PrivateState) Roster.ReadPrivateState(payload);
            else Messages.Read(type, payload);
        }

        private void TellLater(FrameType type, byte[] payload) => _view.Delay(() => Tell(type, payload));

        private void Place(Gen.Place place, WallsData? walls)
        {
            if (place.Zone is { } zone) ChangeZone(zone, walls, place.Number);
            Player.Put(place, _canvas.Level);
            if (place.Zone is not null) _parts.Listeners.Raise(_parts.Listeners.ZoneChanged, Zone!);
            Player.Announce(place);
        }

        private void ChangeZone(Gen.Zone zone, WallsData? walls, uint place)
        {
            Player.Finite(zone.MinX + zone.MaxX + zone.MinZ + zone.MaxZ + zone.CellX + zone.CellZ);
            if (zone.MinX > zone.MaxX || zone.MinZ > zone.MaxZ) throw new InvalidDataException("its map is inside out");

            // Nothing of the old zone waits for the timeline, since it would be shown in the new one.
            _view.Schedule.RunAll();
            _view.IsLive = false;
            if (_parts.Loader is not null) _loadingPlace = place;

            var level = walls is null ? null : new ZoneLevel(walls, Roster.Doors, _canvas.Units.Precision);
            var bounds = new Area(zone.MinX, zone.MaxX, zone.MinZ, zone.MaxZ);
            Zone = new ZoneInfo(zone.Name, zone.Type, bounds, new Vector2((float)zone.CellX, (float)zone.CellZ), level);
            (_canvas.Zone, _canvas.Level) = (zone.Name, level);
            Roster.NoteZone();
        }

        private void Send(FrameType type, IMessage message)
        {
            _writer.Clear();
            _writer.WriteControl(type, message);
            _parts.Link.Send(_writer.Written);
        }
    }
}
