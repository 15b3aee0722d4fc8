using System;
using System.IO;

namespace Ninegrid.Protocol
{
    /// <summary>Unpacks tables into an array that it uses again.</summary>
    internal sealed class TableReader
    {
        /// <summary>A row may take one bit on the wire, and far more here.</summary>
        public const int MaxRows = 1 << 20;

        private const int MaxColumns = 53;
        private const int MaxWidth = 53;

        private readonly Column[] _columns = new Column[MaxColumns];
        private MotionRow[] _rows = new MotionRow[64];

        /// <summary>Taken from each row's time.</summary>
        public long ShiftSteps { get; set; }

        /// <summary>Reads a whole table, or throws. The rows are valid until the next call.</summary>
        public ReadOnlySpan<MotionRow> Read(ref ByteReader reader)
        {
            var count = reader.ReadInt(MaxRows);
            if (count == 0) return default;
            long id = reader.ReadInt();
            var columns = _columns.AsSpan(0, ReadColumns(ref reader, out var rowWidth));
            if (count > 1 && rowWidth == 0) throw new InvalidDataException("a table's rows have no bits");
            var bits = new BitReader(reader.ReadBytes(((long)count * rowWidth + 7) / 8));
            if (count > _rows.Length) _rows = new MotionRow[Math.Clamp(2 * _rows.Length, count, MaxRows)];
            var rows = _rows.AsSpan(0, count);
            foreach (ref var row in rows)
            {
                row = default;
                foreach (ref readonly var column in columns)
                    Set(ref row, column.Index, column.Base + bits.Read(column.Width));
                row.Time -= ShiftSteps;
                id += row.Id;
                row.Id = Within(id, 0, int.MaxValue);
            }
            return rows;
        }

        private int ReadColumns(ref ByteReader reader, out int rowWidth)
        {
            var mask = reader.ReadVarint();
            var count = 0;
            rowWidth = 0;
            for (var index = 0; mask != 0; index++, mask >>= 1)
            {
                if ((mask & 1) == 0) continue;
                var column = new Column { Index = index, Base = reader.ReadSigned(), Width = reader.ReadInt(MaxWidth) };
                _columns[count++] = column;
                rowWidth += column.Width;
            }
            return count;
        }

        private static void Set(ref MotionRow row, int column, long value)
        {
            switch (column)
            {
                case 0: row.Id = Within(value, 0, int.MaxValue); break;
                case 1: row.Time = value; break;
                case 2: row.Duration = Within(value, 0, int.MaxValue); break;
                case 3: row.X = value; break;
                case 4: row.Z = value; break;
                case 5: row.Vx = Within(value); break;
                case 6: row.Vz = Within(value); break;
                case 7: row.Facing = Within(value); break;
                case 8: row.Y = value; break;
                case 9: row.Vy = Within(value); break;
                case 10: row.Jumps = Within(value); break;
                // What these two mean depends on the frame, and a later server may give them a meaning in others.
                case 11: row.KindOrLag = (int)Math.Clamp(value, int.MinValue, int.MaxValue); break;
                case 12: row.Flags = (int)(value & int.MaxValue); break;
            }
        }

        private static int Within(long value, int min = int.MinValue, int max = int.MaxValue) =>
            value >= min && value <= max
                ? (int)value
                : throw new InvalidDataException("a table's value is out of range");

        private struct Column
        {
            public int Index;
            public int Width;
            public long Base;
        }

        /// <summary>Lowest bit first. Up to 7 bits are left over from a read, so 53 more still fit a long.</summary>
        private ref struct BitReader
        {
            private readonly ReadOnlySpan<byte> _bytes;
            private int _next;
            private long _held;
            private int _heldCount;

            public BitReader(ReadOnlySpan<byte> bytes) : this() => _bytes = bytes;

            public long Read(int width)
            {
                for (; _heldCount < width; _heldCount += 8) _held |= (long)_bytes[_next++] << _heldCount;
                var value = _held & ((1L << width) - 1);
                _held >>= width;
                _heldCount -= width;
                return value;
            }
        }
    }
}
