import type { Finding, Problem } from '../api/overview';

interface Onset {
  readonly sinceMs: number;
  readonly wasSeenToStart: boolean;
}

function keyOf(finding: Finding): string {
  return [finding.kind, 'brokerId' in finding ? finding.brokerId : '', 'path' in finding ? finding.path : ''].join(' ');
}

/** What is wrong now, and since when. */
export class ProblemList {
  private findings: readonly Finding[] = [];
  private onsets = new Map<string, Onset>();
  /** Whether the sample before this one would have shown a problem. */
  private wasWatching = false;

  update(findings: readonly Finding[], nowMs: number): void {
    const isOutage = findings.some(({ kind }) => kind === 'unreachable');
    const fresh = { sinceMs: nowMs, wasSeenToStart: this.wasWatching };
    const current = findings.map(keyOf).map((key) => [key, this.onsets.get(key) ?? fresh] as const);
    // An outage hides the other problems, and doesn't end them.
    this.onsets = new Map(isOutage ? [...this.onsets, ...current] : current);
    this.findings = findings;
    this.wasWatching = !isOutage;
  }

  at(nowMs: number): Problem[] {
    return this.findings.map((finding) => {
      const key = keyOf(finding);
      const { sinceMs = nowMs, wasSeenToStart = false } = this.onsets.get(key) ?? {};
      return { ...finding, key, lastedMs: Math.round(nowMs - sinceMs), wasSeenToStart };
    });
  }
}
