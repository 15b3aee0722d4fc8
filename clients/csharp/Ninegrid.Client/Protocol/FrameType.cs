namespace Ninegrid.Protocol
{
    /// <summary>See docs/compact-protocol.md. A later server may send others.</summary>
    internal enum FrameType : byte
    {
        Padding = 0,
        Hello = 1,
        Welcome = 2,
        Close = 3,
        Ping = 4,
        Pong = 5,
        Place = 6,
        Loaded = 7,
        Kind = 8,
        View = 9,
        PrivateState = 10,
        Leave = 11,
        Snapshot = 12,
        Move = 13,
        Message = 14,
        Ticketed = 15,
        Unreliable = 16,
        Shift = 17,
        Sequence = 18,
        Walls = 19,
        Confirm = 20,
        Follow = 21,
        Sight = 22,
        Track = 23,
        Dash = 24,
        Transfer = 25,
        Rebase = 26,
    }

    internal static class FrameTypes
    {
        /// <summary>Whether such a frame is counted, and sent again on resuming.</summary>
        public static bool IsNumbered(this FrameType type) =>
            type > FrameType.Pong
            && type is not (FrameType.Snapshot or FrameType.Unreliable or FrameType.Sequence or FrameType.Track);
    }
}
