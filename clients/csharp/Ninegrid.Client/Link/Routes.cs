using System;
using System.Collections.Generic;
using System.Linq;

namespace Ninegrid.Link
{
    /// <summary>Where to dial: the address that the game gave, or the machine that a transfer led to.</summary>
    internal sealed class Routes
    {
        private readonly Uri _given;
        private Uri? _machine;
        private int _tries;

        public Routes(Uri given) => _given = given;

        /// <summary>Whether nobody else can read the stream, at either address.</summary>
        public bool IsPrivate => Address.IsPrivate(_given) && (_machine == null || Address.IsPrivate(_machine));

        /// <summary>Those of a Transfer's addresses that may follow the present one, best first.</summary>
        public IEnumerable<Uri> Toward(IEnumerable<string> urls, Uri present)
        {
            var mustEncrypt = Address.IsEncrypted(_given) || Address.IsEncrypted(present);
            return urls
                .Select(Address.TryParse)
                .OfType<Uri>()
                .Where(url => !mustEncrypt || Address.IsEncrypted(url))
                .OrderBy(url => url.Scheme != _given.Scheme);
        }

        public void NoteTransfer(Uri url) => _machine = url;

        public void NoteNewSession(Uri url)
        {
            if (url == _given) _machine = null;
        }

        public void NoteOutage() => _tries = 0;

        /// <summary>The machine has the session, but may be gone. So it comes first, and then they alternate.</summary>
        public Uri Next() => _tries++ % 2 == 0 ? _machine ?? _given : _given;
    }
}
