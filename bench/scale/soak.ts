import { Client } from '../../src/entry/client';
import type { Settings } from '../../test/interop/peers/broker-process';
import { freePort, LOOPBACK } from '../../test/interop/peers/loopback';
import { newAuthority } from '../../test/support/certificates';
import { startLoneMillrace } from '../contenders';
import { residentMbOf } from '../process-usage';
import type { Schedule } from '../schedule';
import { runTraffic } from './soak-traffic';

const ROW = 'soak';
const QUARTERS = ['first', 'second', 'third', 'last'];
const SAMPLE_INTERVAL_MS = 1000;
const LOGIN = { mechanism: 'SCRAM-SHA-256', username: 'soak', password: 'soak-secret' } as const;

/** What is kept for days by default goes within a minute or two, so that a level is reached early. */
const SHORT_LIVES: Settings = {
  'log.retention.ms': 60_000,
  'log.roll.ms': 30_000,
  'log.retention.check.interval.ms': 5000,
  'offsets.retention.minutes': 1,
  'offsets.retention.check.interval.ms': 5000,
  'producer.id.expiration.ms': 60_000,
  'producer.id.expiration.check.interval.ms': 5000,
  'transactional.id.expiration.ms': 60_000,
  'transaction.remove.expired.transaction.cleanup.interval.ms': 5000,
  'connections.max.reauth.ms': 60_000,
};

async function grantAccess(bootstrapServer: string): Promise<void> {
  const client = new Client({ bootstrapServers: [bootstrapServer] });
  const admin = client.admin();
  const all = { principal: `User:${LOGIN.username}`, operation: 'all' } as const;
  await admin.createAcls([
    { ...all, resourceType: 'cluster' },
    ...(['topic', 'group', 'transactional-id'] as const).map(
      (resourceType) => ({ ...all, resourceType, resourceName: 'soak-', patternType: 'prefixed' }) as const,
    ),
  ]);
  // Never reached, yet every client id is metered.
  const set = { producer_byte_rate: 1e9, consumer_byte_rate: 1e9 };
  await admin.alterClientQuotas([{ entity: { clientId: null }, set }]);
  await client.close();
}

/** One broker with TLS, logins, ACLs, quotas and metrics, under steady traffic and clients that come and go. */
export async function measureSoak(schedule: Schedule): Promise<void> {
  const { soakMinutes, rows } = schedule.options;
  if (rows === undefined || schedule.chosenForMillrace([ROW]).length === 0) return;
  const authority = newAuthority();
  const [securePort, metricsPort] = [await freePort(), await freePort()];
  const broker = await startLoneMillrace(schedule.options, (plain) => ({
    ...SHORT_LIVES,
    ...authority.issue().settings(),
    listeners: `${plain},SASL_SSL://${LOOPBACK}:${securePort}`,
    'sasl.enabled.mechanisms': LOGIN.mechanism,
    'millrace.scram.initial.users': `${LOGIN.mechanism}=[name=${LOGIN.username},password=${LOGIN.password}]`,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'millrace.metrics.listener': `${LOOPBACK}:${metricsPort}`,
  }));
  const durationMs = soakMinutes * 60_000;
  const startMs = performance.now();
  const rowOf = (quarter: number) => `${ROW}, ${QUARTERS[Math.min(quarter, 3)]} quarter of ${soakMinutes} minutes`;
  const sampling = setInterval(() => {
    if (!broker.isServing) return;
    const row = rowOf(Math.floor((4 * (performance.now() - startMs)) / durationMs));
    schedule.figures.add(row, 'Millrace', { soakMb: residentMbOf(broker.pid, 'anonymous') });
  }, SAMPLE_INTERVAL_MS);
  try {
    await grantAccess(broker.bootstrapServer);
    const security = { ssl: { ca: authority.certificate }, sasl: LOGIN };
    const connect = (clientId: string) =>
      new Client({ bootstrapServers: [`${LOOPBACK}:${securePort}`], clientId, ...security });
    const readCount = await runTraffic(
      { connect, metricsUrl: `http://${LOOPBACK}:${metricsPort}/metrics` },
      durationMs,
    );
    console.error(`${ROW}: ${readCount} records were read in order.`);
    const [, second, , last] = schedule.figures.compare('soakMb').map(({ millrace }) => millrace!.median);
    schedule.note(1, ROW, 'Millrace', { soakGrowthPercent: (last / second - 1) * 100 });
  } finally {
    clearInterval(sampling);
    await broker.close();
  }
}
