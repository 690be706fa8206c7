// Where an operation with `servers` of its own is sent. Credentials never leave the origin of `baseUrl`.
import { preview } from '@reeve/contracts';
import { UnusableError, type Document } from './document';
import { addressesIn, serverOf, type Listed } from './operations';

const asFolder = (address: string): string => (address.endsWith('/') ? address : `${address}/`);

export function baseUrlFor(document: Document, { item, written }: Listed, baseUrl: URL): URL {
  const servers = [written, item]
    .map((one) => addressesIn(one.servers))
    .find(({ length }) => length);
  if (!servers) return baseUrl;

  // `baseUrl` stands for the document's server, and so for all that lies below that.
  const usual = asFolder(serverOf(document));
  const below = servers.map(asFolder).find((one) => one.startsWith(usual) && !one.startsWith('//'));
  const addresses = below ? [`./${below.slice(usual.length)}`] : servers;
  const base = baseUrl.origin + asFolder(baseUrl.pathname);
  const found = addresses
    .map((address) => (address.includes('{') ? null : URL.parse(address, base)))
    .find((url) => url?.origin === baseUrl.origin);
  if (!found) {
    throw new UnusableError(
      `its server is ${preview(servers[0])}. To call it, add the document as a second API, with that "baseUrl".`,
    );
  }
  return Object.assign(new URL(baseUrl), { pathname: found.pathname });
}
