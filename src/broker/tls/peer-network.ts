import type { Host } from '../../ports/host';
import { hostAndPort, type Network } from '../../ports/network';
import type { ListenerTls } from '../../ports/tls';

const REPEAT_AFTER_MS = 60_000;

/** Connects with the listener's stores. Callers try again in silence for a while, but no retry mends a refusal. */
export function securedNetwork(
  { network, clock, logger }: Pick<Host, 'network' | 'clock' | 'logger'>,
  listener: ListenerTls,
): Network {
  const toldAtMs = new Map<string, number>();
  const tell = (broker: string, cause: string | undefined): void => {
    const nowMs = clock.monotonicMs();
    for (const [known, timeMs] of toldAtMs) if (nowMs - timeMs >= REPEAT_AFTER_MS) toldAtMs.delete(known);
    if (toldAtMs.has(broker)) return;
    toldAtMs.set(broker, nowMs);
    logger.warn('A TLS handshake with another broker failed', { broker, cause });
  };
  return {
    listen: (options, accept) => network.listen(options, accept),
    connect: (address, events, buffers) =>
      network.connect(
        address,
        {
          nextReadTarget: () => events.nextReadTarget(),
          received: (buffer, length) => events.received(buffer, length),
          drained: () => events.drained(),
          closed(cause, isRefusal) {
            if (isRefusal === true) tell(hostAndPort(address.host, address.port), cause);
            events.closed(cause, isRefusal);
          },
        },
        buffers,
        listener.context,
      ),
  };
}
