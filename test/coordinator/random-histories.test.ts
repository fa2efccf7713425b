import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { StoredGroup } from '../../src/coordinator/group-record';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { offsetDeleteApi } from '../../src/protocol/apis/offset-delete';
import { ErrorCode } from '../../src/protocol/error-codes';
import { CoordinatorRig, groupRecordsIn, MINUTE_MS, offering, SESSION_MS, type TestMember } from './coordinator-rig';

const TOPICS = ['orders', 'payments'];
/** Two of them are processes of the same static member. */
const INSTANCE_IDS = [null, null, null, 'a', 'a', 'b'];

/** Clients and faults act in any order, and never wait for an answer. */
class History {
  readonly rig: CoordinatorRig;
  readonly members: TestMember[];
  readonly faults: string[] = [];
  unanswered = 0;
  assignmentsGiven = 0;
  commitsAcknowledged = 0;
  private nextValue = 0;

  constructor(groupInitialRebalanceDelayMs: number, groupMaxSize: number) {
    this.rig = new CoordinatorRig({ groupInitialRebalanceDelayMs, groupMaxSize, offsetsRetentionMinutes: 1 });
    this.members = INSTANCE_IDS.map((groupInstanceId) => this.rig.member({ groupInstanceId }));
  }

  get committedRecords() {
    return groupRecordsIn(this.rig.log.committedBatches);
  }

  /** Runs the check when the answer comes. */
  track<Reply>(request: Promise<Reply>, check?: (reply: Reply) => void) {
    this.unanswered++;
    void request
      .then(check)
      .catch((error) => this.faults.push(error.stack))
      .then(() => this.unanswered--);
  }

  join(member: TestMember, choice: number) {
    const protocols = [offering('range'), offering('sticky', 'range'), offering('range', 'sticky')][choice % 3];
    const version = member.identity.groupInstanceId !== null || choice % 2 === 0 ? 9 : 3;
    this.track(member.join(protocols, version), ({ errorCode }) => {
      if (errorCode === ErrorCode.UNKNOWN_MEMBER_ID || errorCode === ErrorCode.FENCED_INSTANCE_ID) member.memberId = '';
      if (errorCode === ErrorCode.NONE && choice % 4 !== 0) this.sync(member);
    });
  }

  /** No two syncs propose the same assignments. */
  sync(member: TestMember) {
    const { memberId, generationId } = member;
    const assignment = Buffer.from(String(this.nextValue++));
    const assignments = this.members.map(({ memberId }) => ({ memberId, assignment }));
    this.track(member.sync([], { assignments }), (reply) => {
      if (reply.errorCode !== ErrorCode.NONE) return;
      this.assignmentsGiven++;
      const stored = this.committedRecords
        .flatMap(({ type, value }) =>
          type === 'classic-group' && value?.generation === generationId ? value.members : [],
        )
        .filter((each) => each.memberId === memberId);
      expect(new Set(stored.map((each) => String(each.assignment)))).toEqual(new Set([String(reply.assignment)]));
    });
  }

  commit(member: TestMember | undefined, topic: string) {
    const offset = this.nextValue++;
    this.track(member?.commit(topic, offset) ?? this.rig.commit(topic, offset), (errorCode) => {
      if (errorCode !== ErrorCode.NONE) return;
      this.commitsAcknowledged++;
      expect(this.isCommitted(BigInt(offset))).toBe(true);
    });
  }

  fetch(topic: string) {
    this.track(this.rig.fetch(topic), ({ topics }) => {
      const offset = topics[0]?.partitions[0]?.committedOffset ?? -1n;
      expect(offset === -1n || this.isCommitted(offset)).toBe(true);
    });
  }

  private isCommitted(offset: bigint) {
    return this.committedRecords.some(({ type, value }) => type === 'offset' && value?.offset === offset);
  }
}

type Step = (history: History, member: TestMember, choice: number) => unknown;
const topicOf = (choice: number) => TOPICS[choice % 2]!;

const STEPS: Record<string, [weight: number, step: Step]> = {
  join: [10, (history, member, choice) => history.join(member, choice)],
  allJoin: [4, (history) => history.members.forEach((member) => history.join(member, 1))],
  sync: [4, (history, member) => history.sync(member)],
  heartbeat: [2, (history, member) => history.track(member.heartbeat())],
  leave: [2, (history, member) => history.track(member.leave())],
  restartMember: [2, (_, member) => (member.memberId = '')],
  commit: [5, (history, member, choice) => history.commit(choice < 8 ? member : undefined, topicOf(choice))],
  fetch: [2, (history, _, choice) => history.fetch(topicOf(choice))],
  deleteGroup: [1, (history) => history.track(history.rig.send(deleteGroupsApi, 2, { groupsNames: ['billing'] }))],
  deleteOffset: [
    1,
    (history, _, choice) => {
      const topics = [{ name: topicOf(choice), partitions: [{}] }];
      history.track(history.rig.send(offsetDeleteApi, 0, { groupId: 'billing', topics }));
    },
  ],
  recreateTopic: [1, ({ rig }, _, choice) => rig.createTopic(topicOf(choice), 1)],
  wait: [5, ({ rig }, _, choice) => rig.clock.advance([100, 3000, SESSION_MS - 1, MINUTE_MS][choice % 4]!)],
  fillDisk: [1, ({ rig }) => (rig.log.refusal = ErrorCode.KAFKA_STORAGE_ERROR)],
  shrinkBatches: [1, ({ rig }) => (rig.log.maxBatchBytes = 300)],
  holdCommits: [2, ({ rig }) => (rig.log.holdsCommits = true)],
  loseWrites: [2, ({ rig }) => loseWrites(rig)],
  restart: [1, ({ rig }) => rig.restart()],
  heal: [5, ({ rig }) => heal(rig)],
};

/** Records go only with the leadership. A coordinator that has stopped waiting for them learns it from that alone. */
function loseWrites({ log, groups }: CoordinatorRig) {
  const isUnnoticed = !log.isAwaited && log.committedBatches.length < log.batches.length;
  log.loseUncommitted();
  if (isUnnoticed) groups.lead(0, log);
}

function heal({ log }: CoordinatorRig) {
  Object.assign(log, { refusal: ErrorCode.NONE, holdsCommits: false, maxBatchBytes: 1024 * 1024 });
  log.commit();
}

/** What is served must be what a plain fold over the log gives. A rebalance in progress is in no log. */
async function expectStateOfLog({ rig, committedRecords }: History) {
  const offsets = new Map<string, number>();
  let group: StoredGroup | null = null;
  for (const record of committedRecords) {
    if (record.type === 'classic-group') group = record.value;
    else offsets.set(record.topic, record.value?.topicId === rig.idOf(record.topic) ? Number(record.value.offset) : -1);
  }
  for (const topic of TOPICS) expect(await rig.committed(topic)).toBe(offsets.get(topic) ?? -1);
  const { groupState, members } = await rig.describe();
  if (groupState.endsWith('Rebalance')) return;
  expect(new Map(members.map((each) => [each.memberId, each.memberAssignment]))).toEqual(
    new Map(group?.members.map((each) => [each.memberId, each.assignment])),
  );
}

/** Between one deletion of the group and the next, generations never go back, and each has one set of assignments. */
function expectOneAssignmentPerGeneration({ committedRecords }: History) {
  const assignmentsOf = ({ members }: StoredGroup) =>
    new Map(members.map((each) => [each.groupInstanceId ?? each.memberId, each.assignment]));
  let previous: StoredGroup | null = null;
  for (const { type, value } of committedRecords) {
    if (type !== 'classic-group') continue;
    if (previous !== null && value !== null && value.generation <= previous.generation) {
      expect([value.generation, assignmentsOf(value)]).toEqual([previous.generation, assignmentsOf(previous)]);
    }
    previous = value;
  }
}

test('whatever clients and faults do, every request is answered and the state equals the log', async () => {
  const step = fc.tuple(
    fc.oneof(...Object.entries(STEPS).map(([name, [weight]]) => ({ weight, arbitrary: fc.constant(name) }))),
    fc.nat(INSTANCE_IDS.length - 1),
    fc.nat(11),
  );
  const steps = fc.array(step, { maxLength: 120, size: 'max' });
  const seen = { assignments: 0, commits: 0 };

  const property = fc.asyncProperty(fc.constantFrom(0, 3000), fc.constantFrom(3, 100), steps, async (...input) => {
    const history = new History(input[0], input[1]);
    const { rig } = history;
    for (const [name, member, choice] of input[2]) {
      await STEPS[name]![1](history, history.members[member]!, choice);
      await rig.clock.advance(0);
      const isServing = rig.log.committedBatches.length === rig.log.batches.length && !(await rig.describe()).errorCode;
      if (isServing) await expectStateOfLog(history);
    }

    heal(rig);
    await rig.clock.advance(3 * MINUTE_MS);
    expect([history.unanswered, history.faults]).toEqual([0, []]);
    expect(await rig.memberIds()).toEqual([]);
    await expectStateOfLog(history);
    await rig.restart({ groupInitialRebalanceDelayMs: 0 });
    await expectStateOfLog(history);
    expectOneAssignmentPerGeneration(history);
    await rig.stableGroup({});
    rig.groups.close();
    expect(rig.clock.pendingTimers).toBe(0);
    seen.assignments += history.assignmentsGiven;
    seen.commits += history.commitsAcknowledged;
  });
  await fc.assert(property, { seed: 20_260_101, numRuns: 100 });
  expect(Math.min(seen.assignments, seen.commits)).toBeGreaterThan(100);
});
