using System;
using System.Collections.Generic;
using System.IO;
using System.Text;
using Google.Protobuf;

namespace Ninegrid.Protocol
{
    /// <summary>One entity's state, or the private state, as the patches have left it.</summary>
    internal sealed class StateParts
    {
        private const int DoorPart = 19_000;
        private const int ZonePart = 19_001;
        private const int LengthDelimited = 2;
        private const int AreaBytes = 4 * sizeof(double);

        /// <summary>In order of number, which is also the order of their bytes.</summary>
        private readonly List<Part> _parts = new();
        private readonly ByteWriter _bytes = new();

        /// <summary>The game's message, without the door and the zone. It is valid until the next patch.</summary>
        public ReadOnlySpan<byte> Bytes => _bytes.Written;

        /// <summary>What the entity blocks, if it is a closed door.</summary>
        public Area? Door { get; private set; }

        /// <summary>The entity's zone, if it is seen from every zone.</summary>
        public string? Zone { get; private set; }

        public void Clear()
        {
            _parts.Clear();
            _bytes.Clear();
            Door = null;
            Zone = null;
        }

        /// <summary>Reads one patch.</summary>
        public void Apply(ref ByteReader reader)
        {
            for (var count = reader.ReadCount(); count > 0; count--)
            {
                var number = reader.ReadInt();
                var bytes = reader.ReadBytes(reader.ReadVarint());
                if (number == DoorPart) Door = bytes.IsEmpty ? null : ReadArea(ValueOf(bytes));
                else if (number == ZonePart) Zone = bytes.IsEmpty ? null : Encoding.UTF8.GetString(ValueOf(bytes));
                else Replace(number, bytes);
            }
        }

        /// <summary>Whatever the parts' numbers, since each node has its own for a map's entries.</summary>
        public bool IsSameAs(StateParts other) =>
            Door == other.Door
            && Zone == other.Zone
            && (Bytes.SequenceEqual(other.Bytes) || ToSet().SetEquals(other.ToSet()));

        /// <summary>The text of a string field, or empty if the part is not one.</summary>
        public string Text(int number)
        {
            var index = IndexFrom(number);
            if (index == _parts.Count || _parts[index].Number != number) return "";
            try
            {
                return Encoding.UTF8.GetString(ValueOf(BytesOf(index)));
            }
            catch (InvalidDataException)
            {
                return "";
            }
        }

        private static Area ReadArea(ReadOnlySpan<byte> bytes)
        {
            if (bytes.Length < AreaBytes) throw new InvalidDataException("a door's area is cut short");
            var reader = new ByteReader(bytes[^AreaBytes..]);
            var area = new Area(reader.ReadDouble(), reader.ReadDouble(), reader.ReadDouble(), reader.ReadDouble());
            return double.IsFinite(area.MinX + area.MaxX + area.MinZ + area.MaxZ)
                ? area
                : throw new InvalidDataException("a door's area is not finite");
        }

        /// <summary>A length-delimited field, less its tag and length.</summary>
        private static ReadOnlySpan<byte> ValueOf(ReadOnlySpan<byte> field)
        {
            var reader = new ByteReader(field);
            if ((reader.ReadVarint() & 7) != LengthDelimited)
                throw new InvalidDataException("a field has the wrong type");
            return reader.ReadBytes(reader.ReadVarint());
        }

        private void Replace(int number, ReadOnlySpan<byte> bytes)
        {
            var index = IndexFrom(number);
            var start = StartOf(index);
            var isHeld = index < _parts.Count && _parts[index].Number == number;
            var oldLength = isHeld ? StartOf(index + 1) - start : 0;
            bytes.CopyTo(_bytes.Splice(start, oldLength, bytes.Length));
            if (isHeld && bytes.IsEmpty) _parts.RemoveAt(index);
            if (!isHeld && !bytes.IsEmpty) _parts.Insert(index, new Part(number, start));
            var growth = bytes.Length - oldLength;
            if (growth == 0) return;
            for (var later = bytes.IsEmpty ? index : index + 1; later < _parts.Count; later++)
                _parts[later] = new Part(_parts[later].Number, _parts[later].Start + growth);
        }

        private HashSet<ByteString> ToSet()
        {
            var parts = new HashSet<ByteString>();
            for (var index = 0; index < _parts.Count; index++) parts.Add(ByteString.CopyFrom(BytesOf(index)));
            return parts;
        }

        private ReadOnlySpan<byte> BytesOf(int index) => Bytes[StartOf(index)..StartOf(index + 1)];

        private int StartOf(int index) => index < _parts.Count ? _parts[index].Start : _bytes.Length;

        /// <summary>The index of the first part with this number or a higher one.</summary>
        private int IndexFrom(int number)
        {
            var (low, high) = (0, _parts.Count);
            while (low < high)
            {
                var middle = (low + high) / 2;
                if (_parts[middle].Number < number) low = middle + 1;
                else high = middle;
            }
            return low;
        }

        private readonly struct Part
        {
            public readonly int Number;
            public readonly int Start;

            public Part(int number, int start) => (Number, Start) = (number, start);
        }
    }
}
