import { isUtf8 } from 'node:buffer';
import { quoted } from '../../../base/settings/quoted';

/** DOS tools end a file with it. */
const CTRL_Z = '\x1a';

/** Windows PowerShell's `>` saves UTF-16, with a byte order mark. All else passes unchanged. */
export async function* inUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let start: Buffer | undefined = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (let chunk of chunks) {
    if (start !== undefined) {
      chunk = start = Buffer.concat([start, chunk]);
      if (start.length < 2) continue;
      const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[start.toString('hex', 0, 2)];
      decoder = encoding === undefined ? undefined : new TextDecoder(encoding, { fatal: true });
      start = undefined;
    }
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  yield start ?? Buffer.from(decoder?.decode() ?? '');
}

/** Undefined for a blank line. Trimming also drops the byte order mark of each of several joined files. */
export function jsonOf(line: Buffer): unknown {
  // A guess at another encoding would change the records' bytes.
  if (!isUtf8(line) || line.includes(0)) throw new Error('the line is not UTF-8 text. Save the file as UTF-8.');
  const text = line.toString().trim();
  if (text === '' || text === CTRL_Z) return undefined;
  try {
    return JSON.parse(text);
  } catch (cause) {
    const at = /at position (\d+)/.exec(String(cause))?.[1];
    const where = at !== undefined && Number(at) < text.length ? `, at ${quoted(text.slice(Number(at)))}` : '';
    throw new Error(`the line is not valid JSON${where}. Each line must hold one whole record.`, { cause });
  }
}
