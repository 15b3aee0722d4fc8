using System;

namespace Ninegrid.Motion
{
    /// <summary>
    /// Shows an entity on each of its courses in turn, each a lag after its own time. The server chooses lags so that a
    /// course is shown only after it was sent. So a client that draws no later than its newest frame has all that it
    /// needs, and the server can work out what it drew. Times are server time.
    /// </summary>
    internal struct Track
    {
        /// <summary>The least lag, which leaves the server a tick in which to learn of a course's end.</summary>
        public const double MinLagMs = 52;

        /// <summary>More than any client draws behind.</summary>
        private const double KeptMs = 2000;

        private const int MaxKeys = 64;

        /// <summary>In order of time from <see cref="_first"/>. Its length is a power of two.</summary>
        private TrackKey[] _ring;
        private int _first;

        /// <summary>
        /// The leg that was drawn last, which serves for several frames. It spares those a look at the ring.
        /// </summary>
        private TrackLeg _leg;

        public Track(in TrackKey first, RingSupply rings) : this()
        {
            _ring = rings.Take();
            Insert(0, first);
        }

        /// <summary>At least 1.</summary>
        public int Count { readonly get; private set; }

        public readonly ref readonly TrackKey Last => ref KeyAt(Count - 1);

        /// <summary>Adds a key, and drops those that can no longer be shown.</summary>
        /// <param name="key">The key, which may be older than others.</param>
        /// <param name="replaces">Whether it takes the place of a key with the same time.</param>
        /// <param name="nowMs">The present server time.</param>
        public void Add(in TrackKey key, bool replaces, double nowMs)
        {
            int index = Count;
            while (index > 0 && KeyAt(index - 1).Course.TimeMs >= key.Course.TimeMs) index--;
            if (index == Count || KeyAt(index).Course.TimeMs != key.Course.TimeMs) Insert(index, key);
            else if (replaces) KeyAt(index) = key;

            int stale = Math.Max(0, Count - MaxKeys);
            while (stale + 1 < Count && KeyAt(stale + 1).ShownAtMs < nowMs - KeptMs) stale++;
            DropFirst(stale);
        }

        /// <summary>Replaces all the keys with one.</summary>
        public void RestartWith(in TrackKey key)
        {
            DropFirst(Count);
            Insert(0, key);
        }

        /// <summary>Drops the courses that started before a time, but never the last.</summary>
        public void DropBefore(double timeMs)
        {
            int stale = 0;
            while (stale + 1 < Count && KeyAt(stale).Course.TimeMs < timeMs) stale++;
            DropFirst(stale);
        }

        public Pose PoseAt(double timeMs)
        {
            if (!_leg.Covers(timeMs)) _leg = LegAt(timeMs);
            return _leg.PoseAt(timeMs);
        }

        /// <summary>Units a second, over the last millisecond. A jump has no speed.</summary>
        public Vec3 VelocityAt(double timeMs)
        {
            for (int index = 0; index < Count; index++)
            {
                if (KeyAt(index).IsJump && Math.Abs(KeyAt(index).ShownAtMs - timeMs) <= 1) return default;
            }
            return (PoseAt(timeMs).Position - PoseAt(timeMs - 1).Position) * 1000;
        }

        private readonly TrackLeg LegAt(double timeMs)
        {
            int index = Count - 1;
            double untilMs = double.PositiveInfinity;
            while (index > 0 && KeyAt(index).ShownAtMs > timeMs) untilMs = Math.Min(untilMs, KeyAt(index--).ShownAtMs);
            return index == Count - 1 || KeyAt(index + 1).IsJump
                ? new TrackLeg(KeyAt(index), untilMs)
                : new TrackLeg(KeyAt(index), untilMs, KeyAt(index + 1));
        }

        private readonly ref TrackKey KeyAt(int index) => ref _ring[(_first + index) & (_ring.Length - 1)];

        private void Insert(int index, in TrackKey key)
        {
            if (Count == _ring.Length) Grow();
            for (int later = Count++; later > index; later--) KeyAt(later) = KeyAt(later - 1);
            KeyAt(index) = key;
        }

        private void Grow()
        {
            var larger = new TrackKey[2 * _ring.Length];
            for (int index = 0; index < Count; index++) larger[index] = KeyAt(index);
            (_ring, _first) = (larger, 0);
        }

        /// <summary>It ends every change to the keys, so the leg is forgotten here.</summary>
        private void DropFirst(int count)
        {
            _first = (_first + count) & (_ring.Length - 1);
            Count -= count;
            _leg = default;
        }
    }
}
