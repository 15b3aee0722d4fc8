using System;
using Ninegrid.Protocol;

namespace Ninegrid.Link
{
    internal enum LinkEventKind
    {
        /// <summary>Any frame that the link does not deal with itself.</summary>
        Frame,

        /// <summary>A new session has begun, so all of the last one is void.</summary>
        Welcomed,

        /// <summary>Joining or resuming is over.</summary>
        Ready,

        /// <summary>The clock's offset has changed by enough to be seen.</summary>
        ClockAdjusted,

        /// <summary>The connection is gone, and the link will try again.</summary>
        Interrupted,

        /// <summary>The last event.</summary>
        Closed,
    }

    /// <summary>What the queue keeps of an event, apart from its payload.</summary>
    internal struct LinkEntry
    {
        public LinkEventKind Kind;
        public FrameType Type;
        public bool IsResumed;
        public int Length;
        public double ArrivedAtMs;
        public double ClockOffsetMs;
        public long Number;

        /// <summary>The welcome, the error or the walls.</summary>
        public object? Detail;

        /// <summary>A later frame replaces this one, or the sender has allowed for its loss.</summary>
        public readonly bool MayBeDropped => Kind == LinkEventKind.Frame && !Type.IsNumbered();
    }

    internal readonly ref struct LinkEvent
    {
        private readonly LinkEntry _entry;

        public LinkEvent(in LinkEntry entry, ReadOnlySpan<byte> payload)
        {
            _entry = entry;
            Payload = payload;
        }

        public LinkEventKind Kind => _entry.Kind;

        public FrameType Type => _entry.Type;

        /// <summary>Valid until the next Collect.</summary>
        public ReadOnlySpan<byte> Payload { get; }

        /// <summary>By the transport's clock.</summary>
        public double ArrivedAtMs => _entry.ArrivedAtMs;

        /// <summary>The count of numbered frames, with this one.</summary>
        public long Number => _entry.Number;

        public bool IsResumed => _entry.IsResumed;

        public double ClockOffsetMs => _entry.ClockOffsetMs;

        public Gen.Welcome Welcome => (Gen.Welcome)_entry.Detail!;

        public NinegridException Error => (NinegridException)_entry.Detail!;

        /// <summary>On a Place whose zone has walls. The same walls are the same object.</summary>
        public WallsData? Walls => _entry.Detail as WallsData;
    }
}
