using System;
using Ninegrid.Protocol;

namespace Ninegrid.Link
{
    // A transfer is a resume on another node, over a second connection that is made while the first still plays.
    internal sealed partial class ServerLink
    {
        public const double TransferTimeoutMs = 10_000;

        /// <summary>The last move, if it did not go on the stream. The old node may never have read it.</summary>
        private readonly ByteWriter _moveInDoubt = new(128);

        /// <summary>The second connection, until it is welcomed or has failed.</summary>
        private Connection? _crossing;

        /// <summary>It has had its ping, so the session may have left the first node already.</summary>
        private bool _isAwaited;

        /// <summary>How the first connection was lost meanwhile. That matters only if the second fails.</summary>
        private NinegridException? _loss;

        void IConnectionListener.OnHandover()
        {
            if (_isAwaited) return;
            _isAwaited = true;
            Enqueue(new LinkEntry { Kind = LinkEventKind.HandingOver });
        }

        private void StartCrossing(Gen.Transfer transfer)
        {
            if (_isAwaited) return;
            TakeCrossing()?.Dispose();
            var hello = new Gen.Hello { Version = Handshake.Version, Client = _greeting.Client };
            hello.Ticket = transfer.Ticket;
            foreach (var url in _routes.Toward(transfer.Urls, _connection!.Url))
            {
                if (!Address.IsPrivate(url) && _sent.HasRequest(MessageIds.SetPassword)) continue;
                try
                {
                    _crossing = new Connection(_context, url, _options.Udp, hello, TransferTimeoutMs, this);
                    return;
                }
                catch (Exception)
                {
                    // The transport cannot dial this one, as a browser cannot dial tcp://.
                }
            }
            Stay();
        }

        private void FinishCrossing(Connection next)
        {
            TakeCrossing();
            next.Measurements = _connection!.Measurements;
            _connection.Dispose();
            _connection = next;
            _routes.NoteTransfer(next.Url);
        }

        /// <summary>Tells the server that the transfer has failed.</summary>
        private void Stay()
        {
            var loss = _loss;
            TakeCrossing();
            SendEmpty(FrameType.Transfer);
            if (loss != null) Recover(loss);
        }

        private void Rebase(Gen.Rebase rebase)
        {
            _timeBase.Rebase(rebase);
            SendEmpty(FrameType.Rebase);
        }

        /// <summary>A move is the first of the frames that it is sent with.</summary>
        private void NoteMove(ReadOnlySpan<byte> frames, bool isInDoubt)
        {
            if (!Frame.TryCut(ref frames, out var first) || first.Type != FrameType.Move) return;
            _moveInDoubt.Clear();
            if (isInDoubt) _moveInDoubt.Write(first.Bytes);
        }

        private Connection? TakeCrossing()
        {
            var crossing = _crossing;
            (_crossing, _isAwaited, _loss) = (null, false, null);
            return crossing;
        }

        private void SendEmpty(FrameType type) => SendOnStream(stackalloc byte[] { (byte)type, 0 });
    }
}
