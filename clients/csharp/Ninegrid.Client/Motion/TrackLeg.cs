using System;

namespace Ninegrid.Motion
{
    /// <summary>The part of a <see cref="Track"/> from one key to the next. The default covers no time.</summary>
    internal readonly struct TrackLeg
    {
        /// <summary>For this long before a course is shown, the entity heads straight for its start.</summary>
        public const double ApproachMs = 100;

        private readonly double _fromMs, _untilMs;
        private readonly double _approachStartMs, _approachEndMs;
        private readonly TrackKey _key;
        private readonly Pose _next;

        /// <summary>A leg that a jump follows, or nothing.</summary>
        public TrackLeg(in TrackKey key, double untilMs) : this()
        {
            _key = key;
            _fromMs = key.ShownAtMs;
            _untilMs = untilMs;
            _approachStartMs = double.PositiveInfinity;
        }

        /// <summary>A leg that ends in an approach to the next key, which hides the error of its own course.</summary>
        public TrackLeg(in TrackKey key, double untilMs, in TrackKey next) : this(key, untilMs)
        {
            _next = next.Course.Pose;
            _approachEndMs = next.ShownAtMs;
            _approachStartMs = Math.Max(_fromMs, _approachEndMs - Math.Min(ApproachMs, next.LagMs));
        }

        public bool Covers(double timeMs) => timeMs >= _fromMs && timeMs < _untilMs;

        public Pose PoseAt(double timeMs)
        {
            if (timeMs <= _approachStartMs) return _key.PoseAt(timeMs);
            double share = (timeMs - _approachStartMs) / (_approachEndMs - _approachStartMs);
            return Pose.Mix(_key.PoseAt(_approachStartMs), _next, share);
        }
    }
}
