import { randomBytes } from 'node:crypto';
import { quoted } from '../base/settings/quoted';
import type { SettingEntry } from '../base/settings/setting-table';
import { checkChoice, checkText, invalidArgument, isObject, kindOf } from '../client/arguments';
import { SECURITY_PROTOCOLS, type SecurityProtocol } from '../protocol/security-protocols';
import { MECHANISMS } from '../rpc/sasl/configured-mechanism';
import { checkAcls } from './acl-arguments';
import type { ClusterSecurityOptions, TestClientOptions, TestMechanism } from './api/security';
import { issueCertificate, type CertificateRequest, type Issued } from './certificates';
import type { AccessPlan } from './engine/access';
import { KIT_CLIENT_ID } from './faults/request-faults';

const CALLER = 'startCluster';
const MAX_USERS = 100;
/** What a JAAS option, a certificate's subject and a SCRAM message all take as it is. */
const USER_NAME = /^[\w.@-]{1,64}$/;
/** The brokers and the kit use a listener of their own, so that no user or ACL of the test's can shut them out. */
const KIT_LISTENER = 'KIT';
const PLAIN_MODULE = 'org.apache.kafka.common.security.plain.PlainLoginModule required';
const CHOSEN_BY_KIT =
  /^(?:listener\.security\.protocol\.map|inter\.broker\.listener\.name|security\.inter\.broker\.protocol|sasl\.mechanism\.inter\.broker\.protocol)$/;
/** The test's clock may be fake, and the cluster's may jump by a century. */
const VALIDITY = { validFromMs: Date.UTC(2000, 0), expiresAtMs: Date.UTC(2500, 0) };

/** A cluster's users and certificates. They are made in the test's thread, so that it can hand them out at once. */
export class ClusterSecurity {
  readonly #passwords: ReadonlyMap<string, string>;
  readonly #authority: Issued | undefined;
  readonly #kitPassword = newPassword();
  readonly #protocol: SecurityProtocol;
  readonly #acls: AccessPlan['acls'] | undefined;

  /** `settings` are the test's own. */
  constructor({ securityProtocol, users = [], acls }: ClusterSecurityOptions, settings: readonly SettingEntry[]) {
    this.#passwords = passwordsOf(users);
    const hasUsers = this.#passwords.size > 0;
    const protocol = securityProtocol ?? (hasUsers ? 'SASL_PLAINTEXT' : 'PLAINTEXT');
    this.#protocol = checkChoice(CALLER, 'securityProtocol', protocol, SECURITY_PROTOCOLS);
    if (hasUsers && protocol === 'PLAINTEXT') throw invalidArgument(CALLER, "PLAINTEXT can't tell users apart.");
    if (!hasUsers && this.#hasLogin) throw invalidArgument(CALLER, `${protocol} needs users, like ['alice'].`);
    const hasAuthorizer = settings.some(({ name, value }) => name === 'authorizer.class.name' && value !== '');
    this.#acls = acls === undefined ? (hasAuthorizer ? [] : undefined) : checkAcls(CALLER, acls);
    const clash = settings.find(({ name }) => CHOSEN_BY_KIT.test(name));
    if (clash !== undefined) throw invalidArgument(CALLER, `the cluster chooses ${clash.name}. Use securityProtocol.`);
    this.#authority = protocol.endsWith('SSL')
      ? issue({ subject: 'CN=Millrace test kit', isAuthority: true })
      : undefined;
  }

  /** Undefined for a cluster that is open to all. */
  get plan(): AccessPlan | undefined {
    if (this.#protocol === 'PLAINTEXT' && this.#acls === undefined) return undefined;
    return {
      listenerNames: [this.#protocol, KIT_LISTENER],
      kitPassword: this.#kitPassword,
      scramUsers: this.#hasLogin ? [...this.#passwords] : [],
      acls: this.#acls ?? [],
      hasAuthorizer: this.#acls !== undefined,
    };
  }

  /** The brokers' settings. The test's own win over most of ours. */
  around(own: readonly SettingEntry[]): SettingEntry[] {
    if (this.plan === undefined) return [...own];
    const entriesOf = (settings: Record<string, string>): SettingEntry[] =>
      Object.entries(settings).map(([name, value]) => ({ name, value, origin: CALLER }));
    const kit = `listener.name.${KIT_LISTENER.toLowerCase()}`;
    const login = `username="${KIT_CLIENT_ID}" password="${this.#kitPassword}"`;
    const superUsers = [own.findLast(({ name }) => name === 'super.users')?.value, `User:${KIT_CLIENT_ID}`];
    const defaults = {
      ...this.#tlsSettings(),
      ...this.#loginSettings(),
      ...(this.#acls && { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' }),
    };
    const fixed = {
      'listener.security.protocol.map': `${this.#protocol}:${this.#protocol},${KIT_LISTENER}:SASL_PLAINTEXT`,
      'inter.broker.listener.name': KIT_LISTENER,
      'sasl.mechanism.inter.broker.protocol': 'PLAIN',
      [`${kit}.sasl.enabled.mechanisms`]: 'PLAIN',
      [`${kit}.plain.sasl.jaas.config`]: `${PLAIN_MODULE} ${login} user_${KIT_CLIENT_ID}="${this.#kitPassword}";`,
      ...(this.#acls && { 'super.users': superUsers.filter(Boolean).join(';') }),
    };
    return [...entriesOf(defaults), ...own, ...entriesOf(fixed)];
  }

  clientOptions(user: unknown, mechanism: TestMechanism = 'PLAIN'): Omit<TestClientOptions, 'bootstrapServers'> {
    const caller = 'clientOptions';
    checkChoice(caller, 'mechanism', mechanism, MECHANISMS);
    const names = [...this.#passwords.keys()];
    if (user !== undefined && names.length === 0)
      throw invalidArgument(caller, 'the cluster was started without users.');
    const username = user === undefined ? names[0] : checkChoice(caller, 'user', user, names);
    const authority = this.#authority;
    const ssl = authority && { ca: authority.certificate };
    if (username === undefined) return ssl ? { ssl } : {};
    if (authority && !this.#hasLogin) {
      const { certificate: cert, key } = issue({ subject: `CN=${username}` }, authority);
      return { ssl: { ca: authority.certificate, cert, key } };
    }
    const password = this.#passwords.get(username) ?? '';
    const sasl =
      mechanism === 'OAUTHBEARER' ? { mechanism, token: unsignedToken(username) } : { mechanism, username, password };
    return { ...(ssl && { ssl }), sasl };
  }

  get #hasLogin(): boolean {
    return this.#protocol.startsWith('SASL');
  }

  #tlsSettings(): Record<string, string> {
    const authority = this.#authority;
    if (authority === undefined) return {};
    const { key, certificate } = issue({ subject: 'CN=localhost', hosts: ['localhost', '127.0.0.1'] }, authority);
    const isMutual = !this.#hasLogin && this.#passwords.size > 0;
    return {
      'ssl.keystore.key': key,
      'ssl.keystore.certificate.chain': certificate,
      'ssl.truststore.certificates': authority.certificate,
      ...(isMutual && { 'ssl.client.auth': 'required', 'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/,DEFAULT' }),
    };
  }

  #loginSettings(): Record<string, string> {
    if (!this.#hasLogin) return {};
    const listener = `listener.name.${this.#protocol.toLowerCase()}`;
    const users = Array.from(this.#passwords, ([name, password]) => `user_${name}=${jaasText(password)}`);
    const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
    return {
      'sasl.enabled.mechanisms': MECHANISMS.join(),
      [`${listener}.plain.sasl.jaas.config`]: `${PLAIN_MODULE} ${users.join(' ')};`,
      [`${listener}.scram-sha-256.sasl.jaas.config`]: scram,
      [`${listener}.scram-sha-512.sasl.jaas.config`]: scram,
      [`${listener}.oauthbearer.sasl.jaas.config`]:
        'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
    };
  }
}

function passwordsOf(users: unknown): Map<string, string> {
  if (!Array.isArray(users) && !isObject(users)) {
    throw invalidArgument(CALLER, `users must be like ['alice'] or { alice: 'password' }, got ${kindOf(users)}.`);
  }
  const given = Array.isArray(users) ? users.map((name: unknown) => [name, newPassword()]) : Object.entries(users);
  if (given.length > MAX_USERS) throw invalidArgument(CALLER, `there may be ${MAX_USERS} users at most.`);
  const passwords = new Map<string, string>();
  for (const [each, password] of given) {
    const name = checkText(CALLER, "a user's name", each);
    if (!USER_NAME.test(name) || name === KIT_CLIENT_ID) {
      throw invalidArgument(CALLER, `${quoted(name)} can't name a user. Use up to 64 letters, digits and . _ @ -`);
    }
    if (typeof password !== 'string' || password === '' || password.includes('\0')) {
      throw invalidArgument(CALLER, `the password of ${name} must be a string that isn't empty and holds no NUL.`);
    }
    passwords.set(name, password);
  }
  return passwords;
}

function issue(request: CertificateRequest, issuer?: Issued): Issued {
  return issueCertificate({ ...request, ...VALIDITY }, issuer);
}

function newPassword(): string {
  return randomBytes(16).toString('hex');
}

function jaasText(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`;
}

function unsignedToken(sub: string): string {
  const parts = [{ alg: 'none' }, { sub, exp: VALIDITY.expiresAtMs / 1000 }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}
