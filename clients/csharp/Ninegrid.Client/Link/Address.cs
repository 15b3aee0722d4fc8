using System;
using System.Net;

namespace Ninegrid.Link
{
    internal static class Address
    {
        public static Uri Parse(string url)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out var uri) || !HasScheme(uri))
                throw new ArgumentException(
                    "An address is ws://, wss://, tcp:// or tls://, a host and a port.", nameof(url));
            if (!HasEndpoint(uri))
                throw new ArgumentException(
                    $"The address needs a host and a port, as in {uri.Scheme}://127.0.0.1:9002.", nameof(url));
            return uri;
        }

        public static Uri? TryParse(string url) =>
            Uri.TryCreate(url, UriKind.Absolute, out var uri) && HasScheme(uri) && HasEndpoint(uri) ? uri : null;

        public static bool IsEncrypted(Uri url) => url.Scheme is "wss" or "tls";

        /// <summary>Whether nobody else can read the stream: it has TLS, or never leaves this machine.</summary>
        public static bool IsPrivate(Uri url) =>
            IsEncrypted(url)
            || url.Host == "localhost"
            || (IPAddress.TryParse(url.DnsSafeHost, out var address) && IPAddress.IsLoopback(address));

        private static bool HasScheme(Uri url) => url.Scheme is "ws" or "wss" or "tcp" or "tls";

        private static bool HasEndpoint(Uri url) => url.Host.Length > 0 && url.Port > 0;
    }
}
