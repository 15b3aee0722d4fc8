using System;

namespace Ninegrid.Motion
{
    /// <summary>
    /// Where one entity's keys from a new node join those from the old. The new node repeats courses that are being
    /// drawn already, with lags of its own. So each begins no sooner than the seam, and the usual approach hides the
    /// difference.
    /// </summary>
    internal sealed class Seam
    {
        private double _atMs = double.NegativeInfinity;
        private double _newestMs = double.NegativeInfinity;
        private double _maxLagMs;

        /// <summary>The view frame's row has only a guess at its lag, so the next row may move the seam too.</summary>
        private int _movesLeft = 2;

        /// <summary>Adds the key itself, or the rest of its course from the seam, or nothing.</summary>
        public void Add(ref Track track, in TrackKey key, bool isFromTrack, double drawnMs, double nowMs)
        {
            var (last, timeMs) = (track.Last, key.Course.TimeMs);
            if (_movesLeft > 0 && drawnMs > _atMs)
            {
                _atMs = Math.Max(drawnMs, last.ShownAtMs);
                // With a whole approach more, the entity would stand still.
                _maxLagMs = last.LagMs + TrackLeg.ApproachMs / 2;
            }
            _movesLeft = Math.Max(0, _movesLeft - 1);
            _newestMs = Math.Max(_newestMs, timeMs);
            if (timeMs > _atMs) track.Add(key, replaces: isFromTrack, nowMs);
            else if (timeMs == _newestMs)
            {
                // A track may repeat a teleport that the old node has shown.
                bool isJump = (key.IsJump && !isFromTrack) || (last.IsJump && last.Course.TimeMs == _atMs);
                var rest = new TrackKey(key.Course.RemainderFrom(_atMs), Math.Min(key.LagMs, _maxLagMs), isJump);
                track.Add(rest, replaces: true, nowMs);
            }
        }
    }
}
