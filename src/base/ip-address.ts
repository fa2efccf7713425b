export const MAX_PORT = 65_535;

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);
const MAPPED_IPV4 = /^::ffff:([\da-f]{1,4}):([\da-f]{1,4})$/;

/** One spelling for each address: IPv6 at its shortest, unless it only wraps IPv4. Undefined for any other text. */
export function canonicalIp(text: string): string | undefined {
  if (IPV4.test(text)) return text;
  const url = `http://[${text}]`;
  if (!/^[\da-f:.]{2,45}$/i.test(text) || !URL.canParse(url)) return undefined;
  const shortest = new URL(url).hostname.slice(1, -1);
  const halves = MAPPED_IPV4.exec(shortest)?.slice(1);
  if (halves === undefined) return shortest;
  return halves.flatMap((half) => [parseInt(half, 16) >> 8, parseInt(half, 16) & 0xff]).join('.');
}
