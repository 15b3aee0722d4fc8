using System;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Ninegrid.Protocol;

namespace Ninegrid.Session
{
    /// <summary>The game's messages in both directions.</summary>
    internal sealed class Messages
    {
        private readonly Parts _parts;
        private readonly Player _player;
        private readonly Canvas _canvas;
        private readonly Roster _roster;
        private readonly FrameWriter _writer = new();

        public Messages(Parts parts, Player player, Canvas canvas, Roster roster)
        {
            (_parts, _player, _canvas, _roster) = (parts, player, canvas, roster);
            Requests = new Requests(parts.Transport);
        }

        public Requests Requests { get; }

        public static uint CheckId(uint id) => id is (>= 1 and <= 4) or (>= 200 and <= 202) or (>= 99_900 and <= 99_999)
            ? throw new ArgumentOutOfRangeException(
                nameof(id), $"The message id {id} is reserved: avoid 1 to 4, 200 to 202 and 99900 to 99999.")
            : id;

        public void Send(uint id, ReadOnlySpan<byte> body, bool isReliable)
        {
            var head = new MessageHead(isReliable ? FrameType.Message : FrameType.Unreliable, 0, id);
            Begin(head, body.Length);
            _writer.WriteMessage(head, body);
            Flush(head);
        }

        public void Send(uint id, IMessage body, bool isReliable) =>
            Send(new MessageHead(isReliable ? FrameType.Message : FrameType.Unreliable, 0, id), body);

        public Task<TReply> Request<TReply>(
            uint id, IMessage body, TReply reply, uint replyId, double timeoutMs, CancellationToken cancellation)
            where TReply : IMessage
        {
            var ticket = Requests.NextTicket();
            Send(new MessageHead(FrameType.Ticketed, ticket, id), body);
            return Requests.Open(ticket, reply, replyId, timeoutMs, cancellation);
        }

        public void Read(FrameType type, ReadOnlySpan<byte> payload)
        {
            var reader = new ByteReader(payload);
            var head = MessageHead.Read(type, ref reader);
            if (type == FrameType.Unreliable && head.Lead != 0 && !_roster.Shows(head.Lead)) return;
            if (type == FrameType.Ticketed) Requests.Answer(head, reader.Rest);
            else if (head.Id == MessageIds.BroadCast) ReadBroadcast(reader.Rest);
            else _parts.Listeners.RaiseMessage(head.Id, reader.Rest, isReliable: type == FrameType.Message);
        }

        private void Send(in MessageHead head, IMessage body)
        {
            Begin(head, body.CalculateSize());
            _writer.WriteMessage(head, body);
            Flush(head);
        }

        /// <summary>
        /// Writes where the player is and what it sees, so that the server handles the message by those.
        /// </summary>
        private void Begin(in MessageHead head, int bodyBytes)
        {
            var maxBodyBytes = _parts.Link.MaxMessageBytes;
            // The server would drop the whole connection.
            if (bodyBytes > maxBodyBytes)
            {
                throw new ArgumentException(
                    $"A message of {bodyBytes} bytes is over the server's maxFrameBytes, {maxBodyBytes}.");
            }
            _writer.Clear();
            if (head.Type != FrameType.Unreliable) _player.WriteLatestMove(_writer);
            _canvas.Screen.Write(_writer, _canvas.Timeline.TimeMs);
        }

        private void Flush(in MessageHead head)
        {
            if (head.Type == FrameType.Unreliable) _parts.Link.SendUnreliably(_writer.Written);
            else _parts.Link.Send(_writer.Written);
            // It may have a password.
            _writer.Clear();
        }

        private void ReadBroadcast(ReadOnlySpan<byte> body)
        {
            var (heard, listeners) = (Broadcast.Read(body), _parts.Listeners);
            if (heard.IsChat)
            {
                var channel = heard.From == 0 ? ChatChannel.Server : (ChatChannel)heard.Channel;
                var line = new ChatLine(heard.Text, heard.From, heard.Name, channel, heard.Group);
                listeners.RaiseOrKeep(listeners.Chat, line, body.Length);
            }
            else if (heard.IsAction)
            {
                listeners.RaiseOrKeep(listeners.Action, new PlayerAction(heard.Action, heard.From), body.Length);
            }
        }
    }
}
