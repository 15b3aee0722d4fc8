using System;
using Google.Protobuf;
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
        private ByteString _ticket = ByteString.Empty;

        /// <summary>It has had its ping, so the session may have left the first node already.</summary>
        private bool _isAwaited;

        /// <summary>How the first connection was lost meanwhile. That matters only if the second fails.</summary>
        private NinegridException? _loss;

        /// <summary>An offer that came after the ping. The old node has given the last one up.</summary>
        private Gen.Transfer? _nextOffer;

        void IConnectionListener.OnHandover() => _isAwaited = true;

        private void StartCrossing(Gen.Transfer transfer)
        {
            if (_isAwaited)
            {
                _nextOffer = transfer;
                return;
            }
            TakeCrossing()?.Dispose();
            _ticket = transfer.Ticket;
            var hello = new Gen.Hello { Version = Handshake.Version, Client = _greeting.Client, Ticket = _ticket };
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
            var (loss, nextOffer) = (_loss, _nextOffer);
            TakeCrossing();
            var decline = new FrameWriter();
            decline.WriteControl(FrameType.Transfer, new Gen.Transfer { Ticket = _ticket });
            SendOnStream(decline.Written);
            if (loss != null) Recover(loss);
            else if (nextOffer != null && _connection != null) StartCrossing(nextOffer);
        }

        private void Rebase(Gen.Rebase rebase)
        {
            _timeBase.Rebase(rebase);
            SendOnStream(stackalloc byte[] { (byte)FrameType.Rebase, 0 });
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
            (_crossing, _isAwaited, _loss, _nextOffer) = (null, false, null, null);
            return crossing;
        }
    }
}
