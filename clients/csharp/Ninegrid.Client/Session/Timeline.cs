using System;

namespace Ninegrid.Session
{
    /// <summary>The moment of the past, in server time, at which interpolated entities are drawn.</summary>
    internal sealed class Timeline
    {
        /// <summary>A larger difference from its target is not closed gradually.</summary>
        public const double JumpMs = 1000;

        /// <summary>The delay covers the latest of this many frames.</summary>
        private const int MeasuredFrames = 100;

        /// <summary>It does not try to cover a frame that is later than the recent best by more intervals.</summary>
        private const double CoveredIntervals = 1.5;
        private const int RecentFrames = 10;
        private const double MarginMs = 8;

        /// <summary>Over a gap, it runs on for only this long.</summary>
        private const double ExtrapolationMs = 12;

        /// <summary>
        /// It closes a difference at this rate each millisecond, but runs at 0.9 to 2 times real time.
        /// </summary>
        private const double Gain = 1.0 / 400;

        private readonly SessionClock _clock;
        private readonly double _intervalMs;

        /// <summary>For each frame, the delay that would have just lasted until it came.</summary>
        private readonly Recent<double> _needs = new(MeasuredFrames);
        private double _advancedAtMs;
        private double? _delayMs;

        public Timeline(SessionClock clock, double intervalMs) => (_clock, _intervalMs) = (clock, intervalMs);

        public double TimeMs { get; private set; } = double.NegativeInfinity;

        /// <summary>
        /// The stamp of the newest track frame. Up to there, every course that the client has is certain.
        /// </summary>
        public double HorizonMs { get; private set; } = double.NegativeInfinity;

        /// <summary>
        /// Some interpolated entity is on a course, so frames must keep coming, and it may not pass them.
        /// </summary>
        public bool IsBounded { get; set; }

        /// <summary>Follows the clock.</summary>
        public void Advance(double roundTripMs)
        {
            var elapsedMs = _clock.NowMs - _advancedAtMs;
            var targetMs = _clock.ServerMs - (_delayMs ?? roundTripMs / 2 + _intervalMs + MarginMs);
            var behindMs = targetMs - (TimeMs + elapsedMs);
            var changeMs = Math.Min(Math.Max(behindMs * Math.Min(1, Gain * elapsedMs), -elapsedMs / 10), elapsedMs);
            var nextMs = Math.Abs(behindMs) > JumpMs ? targetMs : TimeMs + elapsedMs + changeMs;
            var limitMs = IsBounded ? Math.Max(HorizonMs + ExtrapolationMs, TimeMs) : nextMs;
            _advancedAtMs = _clock.NowMs;
            TimeMs = double.IsFinite(limitMs) ? Math.Min(nextMs, limitMs) : nextMs;
        }

        /// <summary>
        /// Measures a track frame that has just arrived. Returns false if a newer one came before it.
        /// </summary>
        public bool TakeStamp(double stampMs)
        {
            if (stampMs <= HorizonMs) return false;
            var followsOn = IsBounded && stampMs - HorizonMs < JumpMs;
            _needs.Add(_clock.ServerMs - (followsOn ? HorizonMs : stampMs - _intervalMs));
            HorizonMs = stampMs;

            var needs = _needs.Values;
            var bestMs = double.PositiveInfinity;
            foreach (var needMs in needs.Slice(Math.Max(0, needs.Length - RecentFrames)))
                bestMs = Math.Min(bestMs, needMs);
            var coveredMs = bestMs;
            foreach (var needMs in needs)
                if (needMs <= bestMs + CoveredIntervals * _intervalMs) coveredMs = Math.Max(coveredMs, needMs);
            _delayMs = coveredMs + MarginMs;
            return true;
        }

        /// <summary>
        /// A new node begins with every entity's present course. That is as good as a stamp, and its first round may be
        /// far off.
        /// </summary>
        public void NoteRebase(double roundTripMs) =>
            HorizonMs = Math.Max(HorizonMs, _clock.ServerMs - roundTripMs / 2);

        /// <summary>The offset to server time has changed, so all that was measured with the old one is void.</summary>
        public void Reset()
        {
            _needs.Clear();
            _delayMs = null;
        }
    }
}
