using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Ninegrid.Transport
{
    /// <summary>The transport of every platform that has sockets and threads.</summary>
    internal sealed class SocketTransport : ITransport
    {
        private readonly TimerThread _timers = new();
        private readonly TrustedAuthority? _authority;

        /// <summary>Those that may have more to write. During a transfer, two are open.</summary>
        private readonly List<SocketConnection> _connections = new();

        /// <param name="ca">PEM certificates to trust, beside the system's.</param>
        public SocketTransport(string? ca = null) => _authority = ca == null ? null : new TrustedAuthority(ca);

        public double NowMs => _timers.NowMs;

        public ITransportTimer CreateTimer(Action elapsed) => _timers.Create(elapsed);

        public ITransportConnection Connect(Uri url, BytesReceiver received, Action<string> closed)
        {
            var connection = new SocketConnection(url, _authority, _timers, received, closed);
            lock (_connections)
            {
                _connections.RemoveAll(each => each.IsDone);
                _connections.Add(connection);
            }
            return connection;
        }

        /// <summary>
        /// Waits for the connections' last writes, so that a program which exits at once still says goodbye.
        /// </summary>
        public void WaitForWrites(TimeSpan limit)
        {
            Task[] writes;
            lock (_connections) writes = _connections.ConvertAll(each => each.Writing).ToArray();
            Task.WaitAll(writes, limit);
        }
    }
}
