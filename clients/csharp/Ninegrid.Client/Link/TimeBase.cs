using System;
using System.IO;
using Ninegrid.Protocol;

namespace Ninegrid.Link
{
    /// <summary>
    /// A session keeps the server time of the node that it began on, so a Rebase changes no time that it holds. This
    /// puts its frames in the present node's time as they leave. It does so under the link's lock, so the client's
    /// rebase frame parts the old times from the new, however late the game polls.
    /// </summary>
    internal sealed class TimeBase
    {
        /// <summary>Centuries, and small enough for exact sums.</summary>
        private const double MaxShiftMs = 1e13;

        private readonly ByteWriter _converted = new();

        /// <summary>The present node's server time, less the session's.</summary>
        public long ShiftMs { get; private set; }

        public void Reset() => ShiftMs = 0;

        public void Rebase(Gen.Rebase rebase)
        {
            var totalMs = ShiftMs + rebase.ShiftMs;
            if (!(Math.Abs(totalMs) <= MaxShiftMs) || totalMs % MotionUnits.TimeStepMs != 0)
                throw new InvalidDataException("its shift is not a whole number of steps");
            ShiftMs = (long)totalMs;
        }

        /// <summary>The result is valid until <see cref="Wipe"/>.</summary>
        public ReadOnlySpan<byte> ToNode(ReadOnlySpan<byte> frames)
        {
            if (ShiftMs == 0) return frames;
            while (!frames.IsEmpty)
            {
                var frame = Frame.Cut(ref frames);
                if (frame.Type == FrameType.Move) WriteShifted(frame, 2, ShiftMs / MotionUnits.TimeStepMs);
                else if (frame.Type == FrameType.Sight) WriteShifted(frame, 0, ShiftMs);
                else _converted.Write(frame.Bytes);
            }
            return _converted.Written;
        }

        /// <summary>The frames may have had a password.</summary>
        public void Wipe() => _converted.Clear();

        /// <summary>A frame has one absolute time, which is its number at that index. Any others are ages.</summary>
        private void WriteShifted(in Frame frame, int index, long shift)
        {
            _converted.WriteByte((byte)frame.Type);
            var start = _converted.Length;
            var reader = new ByteReader(frame.Payload);
            for (; index > 0; index--) _converted.WriteVarint(reader.ReadVarint());
            _converted.WriteSigned(Math.Max(0, Rounding.ToLong(reader.ReadSigned() + shift)));
            _converted.Write(reader.Rest);
            _converted.InsertVarint(start, _converted.Length - start);
        }
    }
}
