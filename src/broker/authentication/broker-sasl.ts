import { EMPTY_ACCESS, type AccessImage } from '../../metadata/access-image';
import type { ImageSource } from '../../metadata/cluster-image';
import type { Host } from '../../ports/host';
import { withoutLogin, type Authentication, type LoginChannel } from '../../rpc/authentication';
import { floodProof } from '../../rpc/flood-proof-logger';
import type { PeerNetwork } from '../../rpc/rpc-client';
import type { ClientMechanism } from '../../rpc/sasl/client-mechanism';
import { configuredMechanism } from '../../rpc/sasl/configured-mechanism';
import { ServerLogin, type LoginCounts, type LoginRules, type OfferedMechanism } from '../../rpc/sasl/server-login';
import type { BrokerSettings } from '../settings/broker-settings';
import { invalidSasl, listenerSasl, mechanismSasl, prefixOf, readJaasFile, type JaasFile } from './mechanism-settings';
import { serverMechanism } from './offered-mechanisms';

export interface BrokerSasl {
  /** Running totals, for each listener that has SASL. */
  readonly logins: ReadonlyMap<string, Readonly<LoginCounts>>;
  /** The host whose connections log in as the inter-broker listener demands. */
  towardsPeers(host: Host): Host;
  /** `principalWithoutSasl` serves a listener that has none. */
  authenticate(channel: LoginChannel, cluster: ImageSource, principalWithoutSasl: () => string): Authentication;
  close(): void;
}

interface Setup {
  readonly settings: BrokerSettings;
  readonly file: JaasFile;
  readonly access: () => AccessImage;
  readonly signal: AbortSignal;
}

/** Rejects with a MillraceError. A broker without peers needs no login of its own. */
export async function openSasl(settings: BrokerSettings, host: Host, hasPeers: boolean): Promise<BrokerSasl> {
  const names = [...settings.listenerSettings].filter(([, { protocol }]) => protocol.startsWith('SASL_'));
  const closing = new AbortController();
  const listeners = new Map<string, LoginRules>();
  let images: ImageSource | undefined;
  let login: ClientMechanism | undefined;
  try {
    const setup: Setup = {
      settings,
      file: await readJaasFile(names.length > 0 ? settings.javaSecurityAuthLoginConfig : null, host.disk),
      access: () => images?.image.access ?? EMPTY_ACCESS,
      signal: closing.signal,
    };
    for (const [name] of names) listeners.set(name, await rulesOf(name, setup, host));
    if (hasPeers && listeners.has(settings.interBrokerListenerName)) login = peerLogin(setup, host);
  } catch (error) {
    closing.abort();
    throw error;
  }
  return {
    logins: new Map([...listeners].map(([name, { counts }]) => [name, counts])),
    towardsPeers: (inner) => (login === undefined ? inner : { ...inner, network: loggingIn(inner.network, login) }),
    authenticate(channel, cluster, principalWithoutSasl) {
      images = cluster;
      const rules = listeners.get(channel.listenerName);
      return rules === undefined ? withoutLogin(principalWithoutSasl) : new ServerLogin(channel, rules);
    },
    close: () => closing.abort(),
  };
}

async function rulesOf(listenerName: string, setup: Setup, host: Host): Promise<LoginRules> {
  const enabled = listenerSasl(setup.settings, listenerName).saslEnabledMechanisms;
  if (enabled === null) {
    throw invalidSasl(
      `Listener ${listenerName} needs SASL. Set sasl.enabled.mechanisms, to SCRAM-SHA-512 for example.`,
    );
  }
  const mechanisms = new Map<string, OfferedMechanism>();
  for (const mechanism of enabled) {
    const settings = mechanismSasl(setup.settings, listenerName, mechanism, setup.file);
    const start = await serverMechanism({ ...setup, listenerName, mechanism, settings }, host);
    mechanisms.set(mechanism, { start, maxSessionMs: settings.connectionsMaxReauthMs || Infinity });
  }
  const counts = { succeeded: 0, failed: 0, renewed: 0, renewalsFailed: 0, expired: 0 };
  const failureDelayMs = setup.settings.connectionFailedAuthenticationDelayMs;
  return { mechanisms, failureDelayMs, counts, clock: host.clock, logger: floodProof(host.logger, host.clock) };
}

function peerLogin({ settings, file, signal }: Setup, host: Host): ClientMechanism {
  const listenerName = settings.interBrokerListenerName;
  const { saslEnabledMechanisms: enabled, saslMechanismInterBrokerProtocol: chosen } = listenerSasl(
    settings,
    listenerName,
  );
  const mechanism = enabled?.find((each) => each === (chosen ?? each));
  if (mechanism === undefined) {
    throw invalidSasl(
      `sasl.mechanism.inter.broker.protocol is ${chosen ?? ''}, which listener ${listenerName} doesn't offer. Add it to sasl.enabled.mechanisms.`,
    );
  }
  const login = configuredMechanism(mechanism, mechanismSasl(settings, listenerName, mechanism, file), host, signal);
  if (!('problem' in login)) return login;
  const prefix = prefixOf(listenerName, mechanism);
  throw invalidSasl(`This broker can't log in at the others. ${login.problem} Write that behind "${prefix}".`);
}

function loggingIn(network: PeerNetwork, login: ClientMechanism): PeerNetwork {
  return { login, connect: network.connect.bind(network), listen: network.listen.bind(network) };
}
