/** SCRAM and OAUTHBEARER part their fields with commas and equals signs, so a name can't hold those as they are. */
export function escapeName(name: string): string {
  return name.replaceAll('=', '=3D').replaceAll(',', '=2C');
}

/** Undefined for text that no name escapes to. */
export function unescapeName(escaped: string): string | undefined {
  if (/[,\0]|=(?!2C|3D)/.test(escaped)) return undefined;
  return escaped.replaceAll('=2C', ',').replaceAll('=3D', '=');
}
