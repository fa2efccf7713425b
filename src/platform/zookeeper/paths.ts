/** Far more than any name of ours needs. A read of a path as long as a whole request would only lose the connection. */
const MAX_PATH_CHARACTERS = 4096;

export function isValidPath(path: string): boolean {
  if (path === '/') return true;
  if (!path.startsWith('/') || path.length > MAX_PATH_CHARACTERS) return false;
  const names = path.slice(1).split('/');
  return names.every((name) => name !== '' && name !== '.' && name !== '..');
}

/** The server's name for a path. */
export function underChroot(chroot: string, path: string): string {
  if (chroot === '/') return path;
  return path === '/' ? chroot : chroot + path;
}
