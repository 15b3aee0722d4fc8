using System;
using System.Runtime.CompilerServices;
using Ninegrid.Protocol;

namespace Ninegrid.Motion
{
    /// <summary>An entity was at a position at a time, and goes on at a steady velocity for a while.</summary>
    internal readonly struct Course
    {
        /// <summary>How long a prediction runs when its sender goes quiet.</summary>
        public const double MaxDurationMs = MotionUnits.MaxDurationMs;

        /// <summary>The shortest time between two courses from one sender.</summary>
        public const double SendIntervalMs = 100;

        public readonly Vec3 Position;
        public readonly double Facing;

        /// <summary>Units a second.</summary>
        public readonly Vec3 Velocity;

        public readonly double TimeMs;

        /// <summary>0 is at rest.</summary>
        public readonly double DurationMs;

        public Course(in Pose pose, in Vec3 velocity, double timeMs, double durationMs)
        {
            Position = pose.Position;
            Facing = pose.Facing;
            Velocity = velocity;
            TimeMs = timeMs;
            DurationMs = durationMs;
        }

        public Pose Pose => new(Position, Facing);

        public Vec3 End => PositionAt(double.PositiveInfinity);

        public static Course RestingAt(in Pose pose, double timeMs) => new(pose, default, timeMs, 0);

        /// <summary>The straight course between two places. It lasts at least 1 ms, so its speed is finite.</summary>
        public static Course Between(in Waypoint from, in Waypoint to)
        {
            double durationMs = Math.Max(1, to.TimeMs - from.TimeMs);
            Vec3 velocity = (to.Position - from.Position) * (1000 / durationMs);
            return new Course(new Pose(from.Position, 0), velocity, from.TimeMs, durationMs);
        }

        /// <summary>P = P0 + V × T, where T stops at the duration.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public Vec3 PositionAt(double nowMs) =>
            Position + (Velocity * (Numbers.Clamp(nowMs - TimeMs, 0, DurationMs) / 1000));

        public Pose PoseAt(double nowMs) => new(PositionAt(nowMs), Facing);

        /// <summary>What is left of it at a later time.</summary>
        public Course RemainderFrom(double timeMs)
        {
            double leftMs = TimeMs + DurationMs - timeMs;
            var pose = PoseAt(timeMs);
            return leftMs > 0 ? new Course(pose, Velocity, timeMs, leftMs) : RestingAt(pose, timeMs);
        }
    }
}
