using System;
using Ninegrid.Level;
using Ninegrid.Motion;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>One entity's rows, and where they put it on the screen.</summary>
    internal sealed class Drawing
    {
        /// <summary>A row that comes after its time moves the entity to its course over this long.</summary>
        private const double CorrectionMs = 300;

        /// <summary>Two nodes' times for one course differ by this much from rounding alone.</summary>
        private const double RoundingMs = 2 * MotionUnits.TimeStepMs;

        private readonly Canvas _canvas;

        // Structs, since the caches are cold when a frame starts, and each further object would cost a miss.
        private Smoother _smoother;
        private Track _track;

        /// <summary>The last row that dead reckoning took.</summary>
        private MotionRow _row;
        private bool _isInterpolatedKind;

        /// <summary>It is a spent projectile that no row may move.</summary>
        private bool _hasEnded;

        /// <summary>The newest stamp when it left the view. Later ones say nothing of it.</summary>
        private double? _lastStampMs;

        /// <summary>Only an entity that is seen from every zone names its own.</summary>
        private string? _ownZone;

        /// <summary>Its rows before this were on another map, or have come from the last node already.</summary>
        private double _sinceMs = double.NegativeInfinity;

        /// <summary>An offset from the track, which shrinks to nothing.</summary>
        private Vec3 _correction;
        private double _correctedAtMs = double.NegativeInfinity;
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
        public double EndMs => IsOnCourse ? _lastStampMs ?? _canvas.Timeline.ReachMs : _track.Last.ShownAtMs;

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
            var hasMoved = _ownZone is not null && _ownZone != name;
            _ownZone = name;
            if (!hasMoved) return;
            (_sinceMs, _correction) = (_row.TimeMs, default);
            _track.DropBefore(_sinceMs);
            Reckon(_row, snaps: true);
        }

        public void NoteLeave() => _lastStampMs = _canvas.Timeline.ReachMs;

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
            AddKey(row, LagMs, hasJumped, replaces: false);
        }

        /// <summary>Takes a new node's first row, whatever its time and its count of teleports.</summary>
        public void Renew(in MotionRow row)
        {
            _hasEnded |= IsSpent;
            if (_hasEnded) return;
            var (old, course) = (_canvas.Units.Load(_row, 0), _canvas.Units.Load(row, 0));
            // Taken again, a short course would be drawn from its start. A node that is behind will soon catch up.
            var isBehind = course.DurationMs > 0 && course.TimeMs < old.TimeMs - RoundingMs;
            if (isBehind || course.Repeats(old)) _row = row;
            else Reckon(row, snaps: false);
            var drawn = TrackPose().Position;
            // A track frame may repeat the row, with this node's lag. Only a new course has need of that.
            _sinceMs = row.TimeMs + (_track.EndWith(course) ? MotionUnits.TimeStepMs : 0);
            CorrectFrom(drawn);
        }

        public void TakeTrackRow(in MotionRow row)
        {
            if (_hasEnded) return;
            if (!row.IsOnlyForInterpolation && IsNext(row)) Reckon(row, snaps: false);
            AddKey(row, row.LagMs, row.IsTeleport, replaces: true);
        }

        private void Draw()
        {
            var (share, nowMs) = (Share, _canvas.Clock.NowMs);
            _canvas.Screen.NoteRead(_canvas.Timeline.TimeMs);
            // Its end came before its start, and it must not go back there.
            _hasEnded |= IsSpent && _track.Count == 1;

            if (share == 0) _pose = _smoother.PoseAt(nowMs);
            else if (share == 1) _pose = TrackPose();
            else _pose = Motion.Pose.Mix(_smoother.PoseAt(nowMs), TrackPose(), share);

            if (_canvas.Level is { } level && IsInPlayersZone && !level.Walls.IsWalkable(Spot.Under(_pose.Position)))
                _pose = new Pose(level.KeepOut(_pose.Position, _smoother.Course), _pose.Facing);
            _poseStep = _canvas.Clock.Step;
        }

        private Pose TrackPose()
        {
            var timeMs = _canvas.Timeline.TimeMs;
            var pose = _track.PoseAt(Kind.IsProjectile && IsOnCourse ? Math.Min(timeMs, EndMs) : timeMs);
            var left = 1 - (_canvas.Clock.NowMs - _correctedAtMs) / CorrectionMs;
            return left > 0 ? new Pose(pose.Position + _correction * left, pose.Facing) : pose;
        }

        /// <summary>Hides the step that a change to the track has just made.</summary>
        private void CorrectFrom(in Vec3 drawn)
        {
            _correction = default;
            _correction = drawn - TrackPose().Position;
            _correctedAtMs = _canvas.Clock.NowMs;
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
        private void AddKey(in MotionRow row, double lagMs, bool isJump, bool replaces)
        {
            if (row.TimeMs < _sinceMs) return;
            var mayBeLate = _canvas.Timeline.IsBridging && !isJump;
            var drawn = mayBeLate ? TrackPose().Position : default;
            _track.Add(new TrackKey(_canvas.Units.Load(row, 0), lagMs, isJump), replaces, _canvas.Clock.ServerMs);
            if (mayBeLate) CorrectFrom(drawn);
        }
    }
}
