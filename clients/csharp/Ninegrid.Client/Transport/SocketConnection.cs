using System;
using System.IO;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;
using Ninegrid.Protocol;

namespace Ninegrid.Transport
{
    /// <summary>
    /// TCP, perhaps under TLS, and perhaps under WebSocket. One thread connects and reads, and another writes. Each
    /// await is on a <see cref="BlockingStream"/>, so it goes on where it began.
    /// </summary>
    internal sealed class SocketConnection : ITransportConnection
    {
        private const int ReadBytes = 16 << 10;

        /// <summary>Well under the server's limit on a WebSocket message.</summary>
        private const int WriteBytes = 64 << 10;

        /// <summary>
        /// How long a closing connection may take over its last bytes, and the server over hanging up.
        /// </summary>
        private const int LingerMs = 2000;

        private readonly object _gate = new();
        private readonly CancellationTokenSource _abort = new();
        private readonly ITransportTimer _linger;
        private readonly bool _isWebSocket;
        private ByteWriter _unsent = new(4096);
        private ByteWriter _sending = new(4096);
        private volatile int _bufferedBytes;
        private Socket? _socket;
        private IPAddress? _peer;
        private Stream? _stream;
        private WebSocket? _webSocket;
        private bool _isOpen;
        private bool _isClosing;

        public SocketConnection(
            Uri url, TrustedAuthority? authority, TimerThread timers, BytesReceiver received, Action<string> closed)
        {
            _isWebSocket = url.Scheme is "ws" or "wss";
            _linger = timers.Create(_abort.Cancel);
            OwnThread.Run(() => RunAsync(url, authority, received, closed));
        }

        public int BufferedBytes => _bufferedBytes;

        /// <summary>After disposing, completes when all that was sent is with the system, or cannot be.</summary>
        public Task Writing { get; private set; } = Task.CompletedTask;

        public bool IsDone
        {
            get { lock (_gate) return _isClosing && Writing.IsCompleted; }
        }

        public void Send(ReadOnlySpan<byte> bytes)
        {
            lock (_gate)
            {
                if (_isClosing) return;
                _unsent.Write(bytes);
                _bufferedBytes += bytes.Length;
                Monitor.Pulse(_gate);
            }
        }

        /// <summary>
        /// A WebSocket may pass through a proxy that knows nothing of UDP, so it has no side channel.
        /// </summary>
        public IDatagramSocket? OpenDatagrams(string host, int port, BytesReceiver received) =>
            _isWebSocket || _peer == null ? null : new DatagramSocket(host, _peer, port, received);

        public void Dispose()
        {
            lock (_gate)
            {
                if (_isClosing) return;
                _isClosing = true;
                // To close with input unread would reset the connection, and the server might lose our last frame.
                _linger.Start(_isOpen ? LingerMs : 0);
                Monitor.Pulse(_gate);
            }
        }

        private async Task RunAsync(Uri url, TrustedAuthority? authority, BytesReceiver received, Action<string> closed)
        {
            var cause = "the server hung up";
            try
            {
                using var socket = _socket = Dialer.Connect(url.IdnHost, url.Port, _abort.Token);
                // Every wait ends with the socket.
                using var aborting = _abort.Token.Register(socket.Dispose);
                _peer = ((IPEndPoint)socket.RemoteEndPoint).Address;
                using var stream = _stream =
                    await SecureAsync(new BlockingStream(socket), url, authority).ConfigureAwait(false);
                using var webSocket = _webSocket = _isWebSocket
                    ? await WebSocketUpgrade.RunAsync(stream, url).ConfigureAwait(false)
                    : null;
                lock (_gate)
                {
                    if (_isClosing) return;
                    _isOpen = true;
                    Writing = OwnThread.Run(WriteAsync).Unwrap();
                }
                await ReadAsync(received).ConfigureAwait(false);
            }
            catch (Exception error)
            {
                cause = error.GetBaseException().Message.TrimEnd('.');
            }
            _linger.Dispose();
            Dispose();
            closed(cause);
        }

        private static async Task<Stream> SecureAsync(Stream stream, Uri url, TrustedAuthority? authority)
        {
            if (url.Scheme is not ("wss" or "tls")) return stream;
            string? fault = null;
            var secure = new SslStream(stream, false, (_, certificate, chain, errors) =>
            {
                if (errors == SslPolicyErrors.None) return true;
                fault = authority == null
                    ? $"is not trusted ({errors})"
                    : authority.FaultOf(url.IdnHost, certificate, chain);
                return fault == null;
            });
            try
            {
                await secure.AuthenticateAsClientAsync(url.IdnHost).ConfigureAwait(false);
                return secure;
            }
            catch (Exception)
            {
                secure.Dispose();
                if (fault == null) throw;
                throw new IOException($"the server's certificate {fault}");
            }
        }

        private async Task ReadAsync(BytesReceiver received)
        {
            var buffer = new byte[ReadBytes];
            while (true)
            {
                int count;
                if (_webSocket == null)
                {
                    count = await _stream!.ReadAsync(buffer.AsMemory()).ConfigureAwait(false);
                    if (count == 0) return;
                }
                else
                {
                    var result = await _webSocket.ReceiveAsync(buffer.AsMemory(), default).ConfigureAwait(false);
                    if (result.MessageType == WebSocketMessageType.Close) return;
                    count = result.Count;
                }
                received(buffer.AsSpan(0, count));
            }
        }

        private async Task WriteAsync()
        {
            try
            {
                while (WaitForUnsent())
                {
                    for (var start = 0; start < _sending.Length; start += WriteBytes)
                    {
                        var bytes = _sending.Segment.AsMemory(start, Math.Min(WriteBytes, _sending.Length - start));
                        var written = _webSocket?.SendAsync(bytes, WebSocketMessageType.Binary, true, default)
                            ?? _stream!.WriteAsync(bytes);
                        await written.ConfigureAwait(false);
                    }
                }
                if (_webSocket == null) _socket!.Shutdown(SocketShutdown.Send);
                else await _webSocket.CloseOutputAsync(
                    WebSocketCloseStatus.NormalClosure, "", default).ConfigureAwait(false);
            }
            catch (Exception)
            {
                // The reader reports the end, once it has read the server's last frame, which may say why.
            }
        }

        /// <summary>Returns false once the connection is closing, and all has been written.</summary>
        private bool WaitForUnsent()
        {
            lock (_gate)
            {
                _bufferedBytes -= _sending.Length;
                _sending.Clear();
                while (_unsent.Length == 0 && !_isClosing) Monitor.Wait(_gate);
                (_unsent, _sending) = (_sending, _unsent);
                return _sending.Length > 0;
            }
        }
    }
}
