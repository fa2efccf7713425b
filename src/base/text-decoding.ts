import { MillraceError } from './millrace-error';

/** The text of a file that a person saved: UTF-16 with its byte order mark, else UTF-8, else Latin-1. */
export function decodeText(content: Buffer, fileName: string): string {
  const text = decode(content);
  if (text.includes('\0')) {
    throw new MillraceError('INVALID_SETTING', `${fileName} is not a text file that Millrace reads. Save it as UTF-8.`);
  }
  // DOS tools end a file with Ctrl-Z.
  return text.endsWith('\x1a') ? text.slice(0, -1) : text;
}

function decode(content: Buffer): string {
  const mark = content.toString('hex', 0, 3);
  if (mark.startsWith('fffe')) return content.toString('utf16le', 2);
  if (mark.startsWith('feff')) {
    const units = Buffer.from(content.subarray(2, content.length - (content.length % 2)));
    return units.swap16().toString('utf16le');
  }
  const bytes = mark === 'efbbbf' ? content.subarray(3) : content;
  const utf8 = bytes.toString('utf8');
  return Buffer.from(utf8).equals(bytes) ? utf8 : bytes.toString('latin1');
}
