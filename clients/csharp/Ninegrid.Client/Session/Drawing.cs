using System;
using Ninegrid.Level;
using Ninegrid.Motion;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>One entity's rows, and where they put it on the screen.</summary>
    internal sealed class Drawing
    {
        /// <summary>Two nodes' times for one course differ by no more than this, from rounding.</summary>
        private const double SameCourseMs = 2 * MotionUnits.TimeStepMs;

        private readonly Canvas _canvas;

        // Structs, since the caches are cold when a frame starts, and each further object would cost a miss.
        private Smoother _smoother;
        private Track _track;

        /// <summary>The last row that dead reckoning took.</summary>
        private MotionRow _row;
        private bool _isInterpolatedKind;

        /// <summary>It is a spent projectile that no row may move.</summary>
        private bool _hasEnded;
        private Seam? _seam;

        /// <summary>The newest stamp when it left the view. Later ones say nothing of it.</summary>
        private double? _lastStampMs;

        /// <summary>Only an entity that is seen from every zone names its own.</summary>
        private string? _ownZone;

        /// <summary>Its rows before this were on another map.</summary>
        private double _inZoneSinceMs = double.NegativeInfinity;
        private Pose _pose;
        private long _poseStep = -1;

        public Drawing(in MotionRow row, Gen.Kind kind, Canvas canvas)
        {
            _row = row;
            _canvas = canvas;
            Kind = kind;
            _smoother = new Smoother(canvas.Units.Load(row, canvas.Clock.OffsetMs));
            var lagMs = kind.LagMs > 0 ? kind.LagMs : Track.MinLagMs;
            _track = new Track(new TrackKey(canvas.Units.Load(row, 0), lagMs, isJump: false), canvas.Rings);
            Restart();
        }

        public Gen.Kind Kind { get; }

        public string Zone => _ownZone ?? _canvas.Zone;

        public double LagMs => _track.Last.LagMs;

        public bool IsOnCourse => _row.Duration > 0;

        public bool IsSpent => Kind.IsProjectile && !IsOnCourse;

        /// <summary>When a projectile is drawn as far as it is known to have gone.</summary>
        public double EndMs => IsOnCourse ? _lastStampMs ?? _canvas.Timeline.HorizonMs : _track.Last.ShownAtMs;

        /// <summary>
        /// How much of its position is interpolated. A projectile's all is, since only that ends where it hit.
        /// </summary>
        public double Share
        {
            get
            {
                if (Kind.IsProjectile) return 1;
                if (!_isInterpolatedKind) return 0;
                if (_canvas.Follow.Within == 0) return 1;
                var position = _smoother.PoseAt(_canvas.Clock.NowMs).Position;
                return _canvas.Follow.ShareAt(Spot.Under(position - _canvas.Eye).Length);
            }
        }

        public ref readonly Pose Pose
        {
            get
            {
                if (_poseStep != _canvas.Clock.Step) Draw();
                return ref _pose;
            }
        }

        public Vec3 Velocity
        {
            get
            {
                var (reckoned, share) = (_smoother.VelocityAt(_canvas.Clock.NowMs), Share);
                if (share == 0) return reckoned;
                return Vec3.Lerp(reckoned, _track.VelocityAt(_canvas.Timeline.TimeMs), share);
            }
        }

        private bool IsInPlayersZone => _ownZone is null || _ownZone == _canvas.Zone;

        /// <summary>
        /// Call it with the row that took it there. It is drawn there at once, so its zone and position agree.
        /// </summary>
        public void EnterZone(string name)
        {
            if (_ownZone is not null) _inZoneSinceMs = _row.TimeMs;
            _ownZone = name;
            _track.DropBefore(_inZoneSinceMs);
        }

        public void NoteLeave() => _lastStampMs = _canvas.Timeline.HorizonMs;

        /// <summary>Starts dead reckoning afresh, in the client's present mode.</summary>
        public void Restart()
        {
            _isInterpolatedKind = _canvas.Follow.Interpolates(Kind.Name);
            _smoother.SetMode(_canvas.Follow.Mode, _canvas.IntervalMs, _canvas.Clock.NowMs);
        }

        /// <summary>Reads the last row again, with the offset to server time as it is now.</summary>
        public void Retime() => Reckon(_row, snaps: false);

        /// <summary>
        /// Only a view frame may teleport. Any other row with a different count of teleports is dropped.
        /// </summary>
        public void TakeRow(in MotionRow row, bool mayJump)
        {
            var hasJumped = mayJump && row.Jumps != _row.Jumps;
            if (_hasEnded || (!hasJumped && !IsNext(row))) return;
            Reckon(row, hasJumped);
            AddKey(row, LagMs, hasJumped, isFromTrack: false);
        }

        /// <summary>Takes a new node's first row, whatever its time and its count of teleports.</summary>
        public void Renew(in MotionRow row, Gen.Kind kind, string? zone)
        {
            _hasEnded |= IsSpent;
            if (_hasEnded) return;
            var (old, next) = (_canvas.Units.Load(_row, 0), _canvas.Units.Load(row, 0));
            var (hasJumped, lagMs) = ((zone ?? _canvas.Zone) != Zone, kind.LagMs > 0 ? kind.LagMs : LagMs);
            // Taken again, a short course would be drawn from its start. A node that is behind will soon catch up.
            var newAfterMs = old.TimeMs + (old.Velocity == next.Velocity ? SameCourseMs : -SameCourseMs);
            var isNews = hasJumped || next.DurationMs == 0 || next.TimeMs > newAfterMs;
            (_row, _ownZone) = (row, zone);
            _inZoneSinceMs = hasJumped ? next.TimeMs : double.NegativeInfinity;
            _seam = hasJumped ? null : new Seam();
            if (isNews) Reckon(row, snaps: hasJumped);
            if (hasJumped) _track.RestartWith(new TrackKey(next, lagMs, isJump: true));
            else if (isNews || kind.LagMs > 0) AddKey(row, lagMs, isJump: false, isFromTrack: false);
        }

        public void TakeTrackRow(in MotionRow row)
        {
            if (_hasEnded) return;
            if (!row.IsOnlyForInterpolation && IsNext(row)) Reckon(row, snaps: false);
            AddKey(row, row.LagMs, row.IsTeleport, isFromTrack: true);
        }

        private void Draw()
        {
            var (share, nowMs, timeMs) = (Share, _canvas.Clock.NowMs, _canvas.Timeline.TimeMs);
            _canvas.Screen.NoteRead(timeMs);
            // Its end came before its start, and it must not go back there.
            _hasEnded |= IsSpent && _track.Count == 1;
            if (Kind.IsProjectile && IsOnCourse) timeMs = Math.Min(timeMs, EndMs);

            if (share == 0) _pose = _smoother.PoseAt(nowMs);
            else if (share == 1) _pose = _track.PoseAt(timeMs);
            else _pose = Motion.Pose.Mix(_smoother.PoseAt(nowMs), _track.PoseAt(timeMs), share);

            if (_canvas.Level is { } level && IsInPlayersZone && !level.Walls.IsWalkable(Spot.Under(_pose.Position)))
                _pose = new Pose(level.KeepOut(_pose.Position, _smoother.Course), _pose.Facing);
            _poseStep = _canvas.Clock.Step;
        }

        private bool IsNext(in MotionRow row) => row.Jumps == _row.Jumps && row.Time > _row.Time;

        private void Reckon(in MotionRow row, bool snaps)
        {
            _row = row;
            _smoother.Update(_canvas.Units.Load(row, _canvas.Clock.OffsetMs), snaps, _canvas.Clock.NowMs);
        }

        /// <summary>
        /// A row that came outside a track frame has only a guess at its lag, which a track frame's replaces.
        /// </summary>
        private void AddKey(in MotionRow row, double lagMs, bool isJump, bool isFromTrack)
        {
            if (row.TimeMs < _inZoneSinceMs) return;
            var key = new TrackKey(_canvas.Units.Load(row, 0), lagMs, isJump);
            if (_seam is null) _track.Add(key, replaces: isFromTrack, _canvas.Clock.ServerMs);
            else _seam.Add(ref _track, key, isFromTrack, _canvas.Timeline.TimeMs, _canvas.Clock.ServerMs);
        }
    }
}
