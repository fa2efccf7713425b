import type { CertificateFacts, TlsContext } from '../../ports/tls';
import type { BrokerSettings } from '../settings/broker-settings';

export function validityProblem(context: TlsContext, nowMs: number): string | undefined {
  for (const [certificate] of context.chains) {
    if (certificate === undefined) continue;
    const { subject, validFromMs, expiresAtMs } = certificate;
    if (nowMs > expiresAtMs) return `The certificate of ${subject} expired at ${isoTime(expiresAtMs)}.`;
    if (nowMs < validFromMs) return `The certificate of ${subject} is not valid before ${isoTime(validFromMs)}.`;
  }
  return undefined;
}

/** Why a running broker must not go from one pair of stores to the other: it would shut out clients or brokers. */
export function changeProblem(
  old: TlsContext,
  next: TlsContext,
  { sslAllowDnChanges, sslAllowSanChanges }: Pick<BrokerSettings, 'sslAllowDnChanges' | 'sslAllowSanChanges'>,
  { nowMs, isBetweenBrokers }: { nowMs: number; isBetweenBrokers: boolean },
): string | undefined {
  const [before, after] = [ownCertificates(old), ownCertificates(next)];
  const isSameKeyStore = fingerprintsOf(before) === fingerprintsOf(after);
  const invalid = isSameKeyStore ? undefined : validityProblem(next, nowMs);
  if (invalid !== undefined) return invalid;

  const lostSubject = before.find(({ subject }) => !after.some((other) => other.subject === subject));
  if (lostSubject !== undefined && !sslAllowDnChanges) {
    const subjects = after.map(({ subject }) => subject).join(' and ');
    return `The new certificate is for ${subjects}, not ${lostSubject.subject}. Restart, or set ssl.allow.dn.changes=true.`;
  }
  const names = after.flatMap(({ alternativeNames }) => alternativeNames);
  const lostNames = before.flatMap(({ alternativeNames }) => alternativeNames).filter((name) => !names.includes(name));
  if (lostNames.length > 0 && !sslAllowSanChanges) {
    return `The new certificate lacks ${lostNames.join(', ')}. Restart, or set ssl.allow.san.changes=true.`;
  }
  if (isBetweenBrokers && old.trustsItself && !next.trustsItself) {
    return "Brokers use this listener, and its trust store would not trust its own certificate. Add that certificate's authority to every broker's trust store first.";
  }
  return undefined;
}

export function ownCertificates({ chains }: TlsContext): CertificateFacts[] {
  return chains.flatMap((chain) => chain.slice(0, 1));
}

export function fingerprintsOf(certificates: readonly CertificateFacts[]): string {
  return certificates.map(({ fingerprint }) => fingerprint).join();
}

export function isoTime(timeMs: number): string {
  return new Date(timeMs).toISOString();
}
