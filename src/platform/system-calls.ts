import { constants } from 'node:os';
import type * as Koffi from 'koffi';
import { loadPackage } from './load-package';

/** What Node has no binding for. Descriptors are those of `fs` and of a socket's handle. */
export interface SystemCalls {
  /** Returns the bytes that the socket took: 0 when it is full, or when the call fails. */
  sendfile(socket: number, file: number, position: number, length: number): number;
  /** The same in the thread pool. The caller keeps both descriptors open until it is done. */
  sendfileOffLoop(socket: number, file: number, position: number, length: number, done: (sent: number) => void): void;
  /** Undefined when no descriptor is left. */
  duplicate(descriptor: number): number | undefined;
  /** Whether the byte at `position` can be read without waiting for the device. */
  isPageCached(file: number, position: number): boolean;
  /** Doubles how far the kernel reads ahead of those who read through this descriptor in order. */
  adviseSequential(file: number): void;
  tryFlock(file: number): 'locked' | 'busy' | 'unsupported';
  setSocketBuffer(socket: number, direction: 'send' | 'receive', bytes: number): void;
}

// Linux's values on the two architectures that we bind on.
const F_DUPFD_CLOEXEC = 1030;
const RWF_NOWAIT = 8;
const POSIX_FADV_SEQUENTIAL = 2;
const LOCK_EX_NB = 2 | 4;
const SOL_SOCKET = 1;
const SOCKET_BUFFER_OPTION = { send: 7, receive: 8 };

/** Undefined where the platform or the optional `koffi` package can't provide them. */
export function loadSystemCalls(): SystemCalls | undefined {
  if (process.platform !== 'linux' || (process.arch !== 'x64' && process.arch !== 'arm64')) return undefined;
  try {
    return bind(loadPackage('koffi') as typeof Koffi);
  } catch {
    return undefined;
  }
}

type NativeFunction = Koffi.KoffiFunc<(...parameters: (number | number[] | Buffer)[]) => number>;

function bind(koffi: typeof Koffi): SystemCalls {
  const libc = koffi.load(null);
  const declare = (prototype: string): NativeFunction => libc.func(prototype) as NativeFunction;
  // The position goes in an array, which koffi copies. A buffer could be collected while a pool thread still uses it.
  const sendfile = declare('long sendfile(int, int, const int64_t *, size_t)');
  const fcntl = declare('int fcntl(int, int, long)');
  const fadvise = declare('int posix_fadvise(int, long, long, int)');
  const flock = declare('int flock(int, int)');
  const setsockopt = declare('int setsockopt(int, int, int, void *, unsigned int)');
  return {
    sendfile: (socket, file, position, length) => Math.max(0, sendfile(socket, file, [position], length)),
    sendfileOffLoop(socket, file, position, length, done) {
      try {
        sendfile.async(socket, file, [position], length, (error: unknown, sent: number) => {
          done(error ? 0 : Math.max(0, sent));
        });
      } catch {
        // koffi limits its calls in flight.
        setImmediate(done, 0);
      }
    },
    duplicate(descriptor) {
      const copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
      return copy < 0 ? undefined : copy;
    },
    isPageCached: bindPageProbe(koffi, declare),
    adviseSequential: (file) => void fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL),
    tryFlock(file) {
      if (flock(file, LOCK_EX_NB) === 0) return 'locked';
      return koffi.errno() === constants.errno.EWOULDBLOCK ? 'busy' : 'unsupported';
    },
    setSocketBuffer(socket, direction, bytes) {
      const value = Buffer.alloc(4);
      value.writeInt32LE(bytes);
      setsockopt(socket, SOL_SOCKET, SOCKET_BUFFER_OPTION[direction], value, value.length);
    },
  };
}

function bindPageProbe(
  koffi: typeof Koffi,
  declare: (prototype: string) => NativeFunction,
): SystemCalls['isPageCached'] {
  let preadv2: NativeFunction;
  try {
    preadv2 = declare('long preadv2(int, void *, int, long, int)');
  } catch {
    // An older musl. Every read outside the recent tail then goes to the thread pool.
    return () => false;
  }
  // One `struct iovec`, followed by the byte that it points at.
  const vector = Buffer.allocUnsafeSlow(24);
  vector.writeBigUInt64LE(koffi.address(Buffer.from(vector.buffer)) + 16n, 0);
  vector.writeBigUInt64LE(1n, 8);
  return (file, position) => preadv2(file, vector, 1, position, RWF_NOWAIT) === 1;
}
