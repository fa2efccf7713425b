import { messageOf, MillraceError, type MillraceErrorCode } from '../base/millrace-error';
import type { ConsumerRecord } from '../client/api/common';
import { ClientError, type ClientErrorCode } from '../client/client-error';
import type { LogFields, Logger } from '../ports/logger';
import type { Command } from './engine/commands';
import type { Blueprint } from './engine/engine';

export type Order =
  | { readonly type: 'start'; readonly blueprint: Blueprint; readonly logs: boolean }
  | { readonly type: 'call'; readonly name: Command; readonly input: unknown; readonly timeoutMs: number | undefined }
  | { readonly type: 'close' };

export type ToWorker = { readonly id: number } & (Order | { readonly type: 'abort' });

export type FromWorker =
  | { readonly type: 'done'; readonly id: number; readonly output: unknown }
  | { readonly type: 'failed'; readonly id: number; readonly error: PackedError }
  | { readonly type: 'records'; readonly id: number; readonly records: readonly ConsumerRecord[] }
  | { readonly type: 'log'; readonly level: keyof Logger; readonly message: string; readonly fields?: LogFields };

/** A copy between threads would lose an error's class and its code. */
type PackedError =
  | { readonly kind: 'start'; readonly code: MillraceErrorCode; readonly message: string }
  | { readonly kind: 'call'; readonly code: ClientErrorCode; readonly message: string }
  | { readonly kind: 'bug'; readonly stack: string | undefined; readonly message: string };

export function packError(error: unknown): PackedError {
  const message = messageOf(error);
  if (error instanceof MillraceError) return { kind: 'start', code: error.code, message };
  if (error instanceof ClientError) return { kind: 'call', code: error.code, message };
  return { kind: 'bug', stack: error instanceof Error ? error.stack : undefined, message };
}

export function unpackError(packed: PackedError): Error {
  if (packed.kind === 'start') return new MillraceError(packed.code, packed.message);
  if (packed.kind === 'call') return new ClientError(packed.code, packed.message);
  return Object.assign(new Error(packed.message), { stack: packed.stack });
}
