import { announce } from '../../parts/notices';
import type { ByteArray } from './content';

/** Long enough for a browser to have begun saving it. */
const DOWNLOAD_URL_LIFE_MS = 60_000;

export async function copy(text: string, what: string): Promise<void> {
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    isCopied = copyByCommand(text);
  }
  announce(isCopied ? `Copied the ${what}.` : "The browser didn't allow copying.");
}

/** A console on another machine, reached without TLS, has no `navigator.clipboard`. */
function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  return isCopied;
}

/** As plain bytes, so that no browser takes a record for a page. */
export function download(bytes: ByteArray, fileName: string): void {
  const url = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  downloadFrom(url, fileName);
  setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_URL_LIFE_MS);
}

export function downloadFrom(url: string, fileName: string): void {
  const link = document.createElement('a');
  link.href = url;
  link.download = fileName;
  link.click();
}
