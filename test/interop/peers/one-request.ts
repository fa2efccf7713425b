import type { Api, RequestInputOf, ResponseOf } from '../../../src/protocol/schema/api';
import { WireClient } from '../../support/wire-client';

/** Sends one request on a connection of its own. It rejects after `timeoutMs`, since the broker may be paused. */
export async function askOnce<A extends Api>(
  broker: { readonly port: number },
  api: A,
  version: number,
  request: RequestInputOf<A>,
  timeoutMs = 30_000,
): Promise<ResponseOf<A>> {
  const connection = await WireClient.connect(broker.port);
  const timer = setTimeout(() => void connection.close(), timeoutMs);
  try {
    return await connection.send(api, version, request);
  } finally {
    clearTimeout(timer);
    await connection.close();
  }
}
