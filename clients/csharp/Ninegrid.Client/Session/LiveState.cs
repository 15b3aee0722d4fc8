using Google.Protobuf;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>An entity's state. It is decoded on demand, at most once for each change.</summary>
    internal sealed class LiveState
    {
        private StateParts _parts = new();
        private IMessage? _decoded;
        private string? _name;

        /// <summary>As in the entity's kind. Set it before the first patch.</summary>
        public uint NameField { get; set; }

        public string Name => _name ??= NameField > 0 ? _parts.Text((int)NameField) : "";

        public Area? Blocks => _parts.Door;

        public void Apply(ref ByteReader reader)
        {
            (_decoded, _name) = (null, null);
            _parts.Apply(ref reader);
        }

        /// <summary>Takes the whole state, and returns whether it differs.</summary>
        public bool Replace(StateParts parts)
        {
            var differs = !parts.IsSameAs(_parts);
            _parts = parts;
            if (differs) (_decoded, _name) = (null, null);
            return differs;
        }

        public T As<T>() where T : class, IMessage, new()
        {
            if (_decoded is T decoded) return decoded;
            var message = new T();
            message.MergeFrom(_parts.Bytes);
            _decoded = message;
            return message;
        }
    }
}
