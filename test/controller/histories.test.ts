import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NO_LEADER, type PartitionImage } from '../../src/metadata/cluster-image';
import { applyDelta } from '../../src/metadata/image-delta';
import { readImage } from '../../src/metadata/image-reader';
import type { BrokerIdentity, IsrProposal } from '../../src/metadata/replica-control';
import type { MetadataSession } from '../../src/ports/metadata-store';
import { plain, Stage } from './controller-rig';
import { withFaults, type Fate } from './faulty-session';

const BROKERS = [1, 2, 3, 4];
const TARGETS = [[1, 2, 3], [2, 3, 4], [4, 1], [3], [4, 3, 2, 1], null]; // prettier-ignore

interface Entry {
  readonly epoch: number;
}

const startsWith = (log: readonly Entry[], prefix: readonly Entry[]) => prefix.every((entry, at) => log[at] === entry);

/** Brokers that do as the controller says, with logs, and the records that they have committed. */
class World {
  readonly logs = new Map(BROKERS.map((id): [number, Entry[]] => [id, []]));
  committed: Entry[] = [];
  /** Counts of what happened, to show that the histories reach the hard cases. */
  readonly seen = { commits: 0, fromEligible: 0, fromLastEligible: 0, lateJoinsRefused: 0 };
  private readonly brokenDisks = new Set<number>();
  private readonly leadersByEpoch = new Map<number, string>();
  private inFlight: { sender: BrokerIdentity; proposal: IsrProposal } | undefined;
  private last: PartitionImage;
  private readonly faultsBySession = new Map<MetadataSession, ReturnType<typeof withFaults>>();

  constructor(readonly stage: Stage) {
    this.last = stage.partition;
  }

  private get minIsr() {
    const { replicas, adding } = this.stage.partition;
    return Math.min(Number(this.stage.topic.configs.get('min.insync.replicas')), replicas.length - adding.length);
  }

  isUp(id: number) {
    return this.stage.image.brokers.has(id);
  }

  private isWorking(id: number) {
    return this.isUp(id) && !this.brokenDisks.has(id);
  }

  private logOf(id: number) {
    return this.logs.get(id)!;
  }

  append() {
    const { leader, leaderEpoch } = this.stage.partition;
    if (this.isWorking(leader)) this.logOf(leader).push({ epoch: leaderEpoch });
  }

  /** The follower catches up, and the leader commits what it may, and sends a proposal that is slow to arrive. */
  fetch(id: number) {
    const { leader, replicas, isr, eligible, lastEligible, partitionEpoch } = this.stage.partition;
    if (!this.isWorking(leader) || !this.isWorking(id) || !replicas.includes(id)) return;
    const log = this.logOf(leader);
    this.logs.set(id, [...log]);
    if (this.inFlight?.proposal.partitionEpoch !== partitionEpoch && !isr.includes(id)) this.send([...isr, id]);
    if (isr.length < this.minIsr || eligible.length + lastEligible.length > 0) return;
    const joining = this.inFlight?.proposal.partitionEpoch === partitionEpoch ? this.inFlight.proposal.isr : [];
    if (![...isr, ...joining].every((member) => startsWith(this.logOf(member), log))) return;
    if (log.length > this.committed.length) this.seen.commits++;
    this.committed = [...log];
  }

  drop(id: number) {
    const { leader, isr, partitionEpoch } = this.stage.partition;
    if (leader === NO_LEADER || id === leader || this.inFlight?.proposal.partitionEpoch === partitionEpoch) return;
    this.send(isr.filter((member) => member !== id));
  }

  private send(isr: number[]) {
    this.inFlight = { sender: this.stage.identity(this.stage.partition.leader), proposal: this.stage.proposal(isr) };
  }

  async deliver() {
    if (this.inFlight === undefined) return;
    const { sender, proposal } = this.inFlight;
    const isCurrent = proposal.partitionEpoch === this.stage.partition.partitionEpoch;
    const [outcome] = await this.stage.controller.alterIsrs(sender, [proposal]);
    if (isCurrent && outcome === 'refused') this.seen.lateJoinsRefused++;
    this.inFlight = undefined;
  }

  /** A spell with no new fault, in which the brokers that are up get on with their work. */
  async runSmoothly() {
    for (const id of BROKERS) await this.report(id).then(() => this.check());
    for (const id of BROKERS) {
      this.append();
      for (const follower of this.stage.partition.isr) this.fetch(follower);
      this.fetch(id);
      await this.deliver();
      this.check();
    }
  }

  /** Whether or not it is up, so the controller may never see it absent. */
  async crashAndRestart(ids: number[], keptCount: number) {
    for (const id of ids) this.logs.set(id, this.logOf(id).slice(0, (keptCount * id) % (this.logOf(id).length + 1)));
    for (const id of ids) this.brokenDisks.delete(id);
    await this.stage.startAfterCrash(...ids);
  }

  /** One at a time, so that the controller is never behind the brokers when they act. */
  loseNextAnswer(fate: Fate) {
    const { session } = this.stage.office;
    const faults = this.faultsBySession.get(session) ?? withFaults(session);
    faults.fates = [fate];
    this.faultsBySession.set(session, faults);
  }

  async breakDisk(id: number) {
    if (!this.isUp(id)) return;
    this.brokenDisks.add(id);
    await this.report(id);
  }

  async report(id: number) {
    if (!this.isUp(id)) return;
    const log = this.logOf(id);
    await this.stage.report(id, this.brokenDisks.has(id) ? null : [log.at(-1)?.epoch ?? -1, log.length]);
  }

  check() {
    const { stage, last } = this;
    const now = stage.partition;
    const { leader, leaderEpoch, replicas, isr, eligible, lastEligible } = now;
    const holds = (id: number) => startsWith(this.logOf(id), this.committed);

    if (leader !== NO_LEADER && leaderEpoch !== last.leaderEpoch) {
      if (last.eligible.includes(leader)) this.seen.fromEligible++;
      if (last.lastEligible.includes(leader)) this.seen.fromLastEligible++;
      if (!holds(leader)) {
        // Records may be lost only if every replica that the controller counted on has lost them.
        const counted = [...last.isr, ...last.eligible, ...last.lastEligible];
        expect(counted.filter((id) => holds(id) && !this.brokenDisks.has(id) && !last.offline.includes(id))).toEqual(
          [],
        );
        // The survivor's log is the history from here on, and stale ones can't vouch for a part of it.
        this.committed = [];
      }
    }
    expect([...isr, ...eligible].filter((id) => !holds(id))).toEqual([]);

    const listed = [...isr, ...eligible, ...lastEligible];
    expect(listed.toSorted()).toEqual(replicas.filter((id) => listed.includes(id)).toSorted());
    expect(listed.length).toBeGreaterThan(0);
    expect(isr.filter((id) => !this.isUp(id))).toEqual([]);
    expect(isr.length === 0 ? leader === NO_LEADER : isr.includes(leader)).toBe(true);
    if (isr.length >= this.minIsr) expect(listed).toEqual(isr);
    expect(leaderEpoch).toBeGreaterThanOrEqual(last.leaderEpoch);
    if (now.partitionEpoch <= last.partitionEpoch) expect(now).toEqual(last);
    const registration = `${leader}/${stage.image.brokers.get(leader)?.epoch}`;
    expect(this.leadersByEpoch.get(leaderEpoch) ?? registration).toBe(registration);
    this.leadersByEpoch.set(leaderEpoch, registration);

    for (const id of last.replicas) if (!replicas.includes(id)) this.logs.set(id, []);
    this.last = now;
  }
}

const ACTIONS: [weight: number, act: (world: World, ids: [number, ...number[]], n: number) => unknown][] = [
  [5, (world) => world.runSmoothly()],
  [3, (world) => world.append()],
  [5, (world, ids) => ids.forEach((id) => world.fetch(id))],
  [3, (world) => world.deliver()],
  [2, (world, [id]) => world.drop(id)],
  [2, (world, ids) => world.stage.kill(...ids.filter((id) => world.isUp(id)))],
  [3, (world, ids) => world.stage.start(...ids)],
  [2, (world, ids, n) => world.crashAndRestart(ids, n)],
  [1, (world, [id]) => world.breakDisk(id)],
  [2, (world, [id]) => world.report(id)],
  [1, (world, [id]) => world.isUp(id) && world.stage.controller.prepareStop(world.stage.identity(id))],
  [1, ({ stage }, _, n) => stage.reassign(TARGETS[n % TARGETS.length]!)],
  [1, ({ stage }, _, n) => stage.set('min.insync.replicas', 1 + (n % 3))],
  [1, ({ stage }) => stage.controller.electLeaders('preferred', null)],
  [1, ({ stage }) => stage.failOver()],
  [1, (world, _, n) => world.loseNextAnswer(n % 2 ? 'landed' : 'lost')],
];

const step = fc.record({
  action: fc.constantFrom(...ACTIONS.flatMap(([weight], index) => Array<number>(weight).fill(index))),
  ids: fc.shuffledSubarray(BROKERS, { minLength: 1 }),
  n: fc.nat(20),
});

test(
  'in any history, no leader lacks a committed record that a replica in its lists still has, and healing brings one back',
  { timeout: 120_000 },
  async () => {
    const totals = { commits: 0, fromEligible: 0, fromLastEligible: 0, lateJoinsRefused: 0 };
    await fc.assert(
      fc.asyncProperty(fc.array(fc.noBias(step), { maxLength: 80, size: 'max' }), async (steps) => {
        const stage = await Stage.with([[1, 2, 3]], { 'min.insync.replicas': 2 });
        const world = new World(stage);
        for (const { action, ids, n } of steps) {
          await ACTIONS[action]![1](world, ids as [number], n);
          world.check();
        }

        await world.crashAndRestart(BROKERS, 1);
        for (const id of [...BROKERS, ...BROKERS]) await world.report(id);
        expect(stage.partition.leader).not.toBe(NO_LEADER);
        expect(plain(stage.image)).toEqual(plain(await readImage(stage.outsider)));
        const { images, deltas } = stage.office;
        for (const [at, delta] of deltas.entries()) {
          if (delta) expect(plain(applyDelta(images[at - 1]!, delta))).toEqual(plain(images[at]!));
        }
        for (const [name, count] of Object.entries(world.seen)) totals[name as keyof typeof totals] += count;
      }),
      { seed: 1, numRuns: 300 },
    );
    expect(Math.min(...Object.values(totals))).toBeGreaterThan(10);
  },
);
