import { MillraceError } from '../../base/millrace-error';
import type { ConfigOverrides } from '../../metadata/cluster-image';
import type { Timer } from '../../ports/clock';
import type { Host } from '../../ports/host';
import { hostAndPort } from '../../ports/network';
import type { Logger } from '../../ports/logger';
import type { ClientAuth, ListenerTls, TlsContext } from '../../ports/tls';
import { floodProof } from '../../rpc/flood-proof-logger';
import type { BrokerSettings } from '../settings/broker-settings';
import type { ListenerSettings } from '../settings/listener-settings';
import { changeProblem, fingerprintsOf, isoTime, ownCertificates, validityProblem } from './certificate-changes';
import { listenerOptionsOf, type ListenerOptions } from './listener-options';
import { userNameOf } from './principal-rules';

/** Files that were refused may become good without a change, as a certificate does that is not valid yet. */
const RETRY_REFUSED_MS = 60_000;

type TlsHost = Pick<Host, 'tls' | 'clock' | 'logger'>;

/** One listener's stores, kept up to date. A connection keeps those that it was made with. */
export class SecureListener implements ListenerTls {
  context: TlsContext;
  /** Until the live settings are known, which may name other stores than those of the start. */
  settling: Promise<void> | undefined;
  readonly clientAuth: ClientAuth;
  failedHandshakes = 0;
  /** Why the stores of `options` are not the ones in use. */
  private reloadProblem: string | undefined;
  /** Why `options` don't follow the live settings. Reading the stores again doesn't mend that. */
  private settingsProblem: string | undefined;
  private readonly hadTrustStore: boolean;
  private settle: (() => void) | undefined;
  private triedAtMs = 0;
  private timer: Timer | undefined;
  private isClosed = false;
  private readonly strangersLog: Pick<Logger, 'warn'>;

  /** Rejects with a MillraceError if the stores can't be used. */
  static async open(
    name: string,
    listener: ListenerSettings,
    settings: BrokerSettings,
    host: TlsHost,
  ): Promise<SecureListener> {
    const options = listenerOptionsOf(settings, name, listener, new Map());
    // Before the files are read, so that no change goes unseen.
    const stamp = await host.tls.stampOf(options.tls);
    return new SecureListener(name, listener, settings, host, options, stamp);
  }

  private constructor(
    readonly name: string,
    private readonly listener: ListenerSettings,
    private readonly settings: BrokerSettings,
    private readonly host: TlsHost,
    /** The newest, even if their stores were refused. */
    private options: ListenerOptions,
    private stamp: string,
  ) {
    this.clientAuth = this.options.clientAuth;
    this.context = host.tls.load(this.options.tls);
    this.hadTrustStore = this.options.tls.trustStore !== undefined;
    this.strangersLog = floodProof(host.logger, host.clock);
    this.settling = new Promise((resolve) => (this.settle = resolve));
  }

  get hasFailedReload(): boolean {
    return (this.settingsProblem ?? this.reloadProblem) !== undefined;
  }

  start(): void {
    const { logger, clock } = this.host;
    const listener = this.name;
    this.logStores('Loaded a certificate');
    const problem = validityProblem(this.context, clock.nowMs());
    if (problem !== undefined) logger.error("Clients will refuse this listener's certificate", { listener, problem });
    if (this.clientAuth === 'none' && this.options.values.sslClientAuth !== 'none') {
      logger.warn("A SASL_SSL listener heeds ssl.client.auth only with the listener's prefix", { listener });
    }
    this.pollLater();
  }

  principalOf(subject: string): string | undefined {
    if (this.listener.protocol === 'SASL_SSL') return `User:${subject}`;
    const name = userNameOf(subject, this.options.values.sslPrincipalMappingRules);
    return name === undefined ? undefined : `User:${name}`;
  }

  handshakeFailed({ remoteHost, remotePort }: Parameters<ListenerTls['handshakeFailed']>[0], cause: string): void {
    this.failedHandshakes++;
    const client = hostAndPort(remoteHost, remotePort);
    this.strangersLog.warn('A TLS handshake failed', { listener: this.name, client, cause });
  }

  problemWith(live: ConfigOverrides): string | undefined {
    const outcome = orProblem(() => this.read(this.optionsWith(live), true));
    return typeof outcome === 'string' ? outcome : undefined;
  }

  /** Before the broker serves, there is no client to lose by a change. */
  follow(live: ConfigOverrides, isServing: boolean): void {
    const options = orProblem(() => this.optionsWith(live));
    this.settingsProblem = typeof options === 'string' ? this.told(options, this.settingsProblem) : undefined;
    if (typeof options !== 'string' && JSON.stringify(options.tls) !== JSON.stringify(this.options.tls)) {
      this.options = options;
      this.reload(isServing);
    }
    this.settling = undefined;
    this.settle?.();
  }

  reload(isServing = true): void {
    this.triedAtMs = this.host.clock.monotonicMs();
    const next = orProblem(() => this.read(this.options, isServing));
    if (typeof next === 'string') {
      this.reloadProblem = this.told(next, this.reloadProblem);
      return;
    }
    const contentOf = ({ chains, trusted }: TlsContext): string => [...chains, trusted].map(fingerprintsOf).join(' ');
    const isNews = this.reloadProblem !== undefined || contentOf(next) !== contentOf(this.context);
    this.context = next;
    this.reloadProblem = undefined;
    if (isNews) this.logStores('Reloaded a certificate and its trust store');
  }

  close(): void {
    this.isClosed = true;
    this.timer?.cancel();
  }

  private optionsWith(live: ConfigOverrides): ListenerOptions {
    const options = listenerOptionsOf(this.settings, this.name, this.listener, live);
    if (this.clientAuth === 'none' || !this.hadTrustStore || options.tls.trustStore !== undefined) return options;
    throw new MillraceError(
      'INVALID_SETTING',
      `With no trust store, the listener ${this.name} would accept a client certificate from any public authority. Name another trust store, or delete the empty live setting.`,
    );
  }

  private read({ tls, values }: ListenerOptions, isServing: boolean): TlsContext | string {
    const next = this.host.tls.load(tls);
    const isBetweenBrokers = this.name === values.interBrokerListenerName && values.zookeeperConnect !== null;
    const circumstances = { nowMs: this.host.clock.nowMs(), isBetweenBrokers };
    return (isServing ? changeProblem(this.context, next, values, circumstances) : undefined) ?? next;
  }

  private told(problem: string, last: string | undefined): string {
    if (problem !== last) {
      this.host.logger.error('Keeping the old certificate and trust store', { listener: this.name, problem });
    }
    return problem;
  }

  /** Polling works where watching doesn't: on network disks, and behind the links that Kubernetes swaps. */
  private pollLater(): void {
    const intervalMs = this.options.values.millraceSslReloadIntervalMs;
    if (intervalMs > 0) this.timer = this.host.clock.after(intervalMs, () => void this.poll());
  }

  private async poll(): Promise<void> {
    const stamp = await this.host.tls.stampOf(this.options.tls);
    if (this.isClosed) return;
    const isRetryDue = this.host.clock.monotonicMs() - this.triedAtMs >= RETRY_REFUSED_MS;
    if (stamp !== this.stamp || (this.reloadProblem !== undefined && isRetryDue)) this.reload();
    this.stamp = stamp;
    this.pollLater();
  }

  private logStores(message: string): void {
    for (const { subject, expiresAtMs } of ownCertificates(this.context)) {
      const trusted = this.context.trusted.length || undefined;
      this.host.logger.info(message, { listener: this.name, subject, expires: isoTime(expiresAtMs), trusted });
    }
    if (this.clientAuth !== 'none' && this.context.trusted.length === 0) {
      const listener = this.name;
      this.host.logger.warn('With no trust store, a client certificate from any public authority is accepted', {
        listener,
      });
    }
  }
}

function orProblem<T>(attempt: () => T): T | string {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof MillraceError) return error.message;
    throw error;
  }
}
