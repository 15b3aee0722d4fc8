using System;
using System.IO;
using Ninegrid.Protocol;

namespace Ninegrid.Link
{
    /// <summary>The numbered frames that the server has not confirmed. Past its limit it drops the oldest.</summary>
    internal sealed class ResendBuffer
    {
        private readonly int _limitBytes;
        private readonly ByteWriter _frames;
        private int _start;
        private long _addedCount;

        public ResendBuffer(int limitBytes)
        {
            _limitBytes = limitBytes;
            _frames = new ByteWriter(Math.Min(limitBytes, 16 << 10));
        }

        /// <summary>How many of the first frames are gone, confirmed or not.</summary>
        public long DroppedCount { get; private set; }

        /// <summary>Keeps those of the frames that are numbered.</summary>
        public void Add(ReadOnlySpan<byte> frames)
        {
            while (!frames.IsEmpty)
            {
                var frame = Frame.Cut(ref frames);
                if (!frame.Type.IsNumbered()) continue;
                _frames.Write(frame.Bytes);
                _addedCount++;
                while (_frames.Length - _start > _limitBytes) DropOldest();
            }
        }

        public void Acknowledge(long receivedCount)
        {
            while (DroppedCount < Math.Min(receivedCount, _addedCount)) DropOldest();
        }

        /// <summary>The frames that follow the first <paramref name="receivedCount"/>, unless some are gone.</summary>
        public bool TryGetAfter(long receivedCount, out ReadOnlySpan<byte> frames)
        {
            if (receivedCount > _addedCount) throw new InvalidDataException("it confirms frames that were never sent");
            Acknowledge(receivedCount);
            frames = _frames.Written.Slice(_start);
            return DroppedCount == receivedCount;
        }

        public bool HasRequest(uint id)
        {
            for (ReadOnlySpan<byte> kept = _frames.Written.Slice(_start); !kept.IsEmpty;)
            {
                var frame = Frame.Cut(ref kept);
                var reader = new ByteReader(frame.Payload);
                if (frame.Type == FrameType.Ticketed && MessageHead.Read(frame.Type, ref reader).Id == id) return true;
            }
            return false;
        }

        private void DropOldest()
        {
            ReadOnlySpan<byte> kept = _frames.Written.Slice(_start);
            var length = Frame.Cut(ref kept).Bytes.Length;
            // It may have a password.
            _frames.Written.Slice(_start, length).Clear();
            _start += length;
            DroppedCount++;
            if (_start < kept.Length) return;
            _frames.Splice(0, _start, 0);
            _start = 0;
        }
    }
}
